"""Sizes beyond which input is refused, so that a wrong file cannot exhaust the memory."""

from pathlib import Path

from spacy_pu.errors import InputError

MAX_TERM_CHARACTERS = 5_000  # UMLS allows 4,000
MAX_DOCUMENT_CHARACTERS = 5_000_000
MAX_LINE_CHARACTERS = 50_000_000  # a document with its annotations
MAX_JSON_CHARACTERS = 500_000_000  # a JSON array has to be read whole
MAX_JSON_DEPTH = 100  # pickle and msgpack fail at a few hundred levels
MAX_PUNCTUATION_RUN = 1_000  # spaCy's tokenizer takes quadratic time to split one


def over_limit(what: str, limit: int, path: Path | str | None, line: int | None) -> InputError:
    remedy = "Check that this is the right file and that its line ends are intact, or split it."
    return InputError(f"This {what} is over the limit of {limit:,} characters.", remedy, path, line)
