"""The labelled collections for screening."""

from scripts.assets import fetch
from spacy_pu.errors import InputError
from spacy_pu.screening.formats.references import read_references
from spacy_pu.screening.reference import Reference

REVIEWS = {
    "bannach_brown": "bannach_brown",
    "nagtegaal": "nagtegaal",
    "pubmed": "pubmed",
    "kitchenham": "kitchenham",
    "antipsychotics": "cohen_2006_antipsychotics",
    "calcium_blockers": "cohen_2006_calcium",
}
_RELEVANT = {"label_included": "1", "label_true": "positive/labeled", "on_topic": "1"}


def review_records(name: str) -> list[Reference]:
    if name not in REVIEWS:
        raise InputError(f"There is no review {name!r}.", f"Use sample, {', '.join(REVIEWS)}.")
    paths = fetch(f"screening/{REVIEWS[name]}")
    return [record for path in paths for record in read_references(path)]


def is_relevant(record: Reference) -> bool:
    return any(record.fields.get(field) == value for field, value in _RELEVANT.items())
