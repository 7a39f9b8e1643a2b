"""The labelled collections for screening."""

import srsly

from scripts.assets import fetch
from spacy_pu.errors import InputError
from spacy_pu.records.reference import Reference
from spacy_pu.records.references import read_references

REVIEWS = {
    "bannach_brown": "bannach_brown",
    "nagtegaal": "nagtegaal",
    "pubmed": "pubmed",
    "kitchenham": "kitchenham",
    "antipsychotics": "cohen_2006_antipsychotics",
    "calcium_blockers": "cohen_2006_calcium",
}
COCHRANE_REVIEWS = (
    *("CD008081", "CD009020", "CD009185", "CD009551"),
    *("CD010542", "CD010632", "CD010705", "CD011134"),
)
_RELEVANT = {"label_included": "1", "label_true": "positive/labeled", "on_topic": "1"}


def review_records(name: str) -> list[Reference]:
    if name in COCHRANE_REVIEWS:
        return _clef_records(name)
    if name not in REVIEWS:
        names = ", ".join([*REVIEWS, *COCHRANE_REVIEWS])
        raise InputError(f"There is no review {name!r}.", f"Use sample, {names}.")
    paths = fetch(f"screening/{REVIEWS[name]}")
    return [record for path in paths for record in read_references(path, decisions=False)]


def is_relevant(record: Reference) -> bool:
    return any(record.fields.get(field) == value for field, value in _RELEVANT.items())


def _clef_records(topic: str) -> list[Reference]:
    """Join a CLEF 2017 topic's texts, each of which opens with its title, to its judgements."""
    texts, qrels = sorted(fetch(f"clef2017/{topic}"))
    labels = dict(line.split()[2:] for line in qrels.read_text().splitlines())
    records = []
    for row in srsly.read_jsonl(texts):
        title, abstract = row["title"], row["content"].removeprefix(row["title"]).strip()
        fields = {"title": title, "abstract": abstract, "label_included": labels[row["id"]]}
        records.append(Reference(title, abstract, pmid=row["id"], fields=fields))
    return records
