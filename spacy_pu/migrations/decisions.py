"""The file of a review's decisions on a pipeline."""

import json

from spacy_pu.io.database import Database


def _to_format_2(file: Database) -> None:
    """An accepted term was marked `suggested`."""
    for key, value in file.rows("SELECT key, value FROM log WHERE kind = 'term'"):
        terms = json.loads(value)
        for term in terms:
            term["confirmed"] = term.pop("suggested")
        file.rows("UPDATE log SET value = ? WHERE key = ?", json.dumps(terms), key)


MIGRATIONS = {1: _to_format_2}
