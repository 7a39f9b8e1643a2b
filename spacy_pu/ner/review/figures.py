"""The check's figures as a pipeline carries them: in its meta, its report and its README."""

from collections.abc import Mapping
from typing import Any

from spacy_pu.ner.review.check import Check, Scores

_ROWS = {"model": "The pipeline", "term_list": "Its term list alone"}
_COLUMNS = {"precision": "Precision", "recall": "Recall", "ids": "Right ids"}


def as_meta(check: Check) -> dict[str, Any]:
    """Return a check's figures as JSON values, for the pipeline's meta."""

    def shares(scores: Scores) -> dict[str, Any]:
        return {name: share._asdict() for name, share in scores._asdict().items() if share}

    rows = {name: shares(scores) for name in _ROWS if (scores := getattr(check, name))}
    return {"sentences": check.judged, "confidence": 0.95, **rows}


def format_share(share: Mapping[str, Any] | None) -> str:
    """Format a share with its confidence interval."""
    return "{value:.0%} ({low:.0%} to {high:.0%})".format(**share) if share else ""


def table(meta: Mapping[str, Any]) -> list[list[str]]:
    """Return the header, and a row for the pipeline and for its list."""
    rows = {title: meta[name] for name, title in _ROWS.items() if name in meta}
    columns = [name for name in _COLUMNS if any(name in row for row in rows.values())]
    return [
        ["", *(_COLUMNS[name] for name in columns)],
        *(
            [title, *(format_share(row.get(name)) for name in columns)]
            for title, row in rows.items()
        ),
    ]


def note(meta: Mapping[str, Any]) -> str:
    """Return the table's caption."""
    return (
        f"From {meta['sentences']} random sentence(s) of the corpus, judged in spacy-pu review and "
        "never trained on as judged. The brackets hold 95% confidence intervals."
    )


def as_markdown(meta: Mapping[str, Any]) -> str:
    """Return the figures as a section of a README."""
    header, *rows = table(meta)
    lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    return "\n".join(["### Check", "", *lines, "", note(meta)])
