"""medspaCy's flags, for benchmarks.context, which runs this file in medspaCy's own environment.

It reads texts with their mentions as JSON, and prints each setting's flags for every mention.
"""

import json
import sys
from itertools import product
from typing import Any

import medspacy
from loguru import logger

FLAGS = ("negated", "uncertain", "historical", "hypothetical", "family")


def flags_of(nlp: Any, text: str, places: list[list[int]]) -> list[list[str]]:
    """Each mention is marked in a Doc of its own, since entities cannot overlap."""
    found = []
    for start, end in places:
        doc = nlp.make_doc(text)
        doc.ents = [doc.char_span(start, end, "X", alignment_mode="expand")]
        [entity] = nlp(doc).ents
        found.append([flag for flag in FLAGS if entity._.get(f"is_{flag}")])
    return found


def main() -> None:
    logger.remove()
    cases, results = json.load(sys.stdin), {}
    for splitter, has_sections, max_scope in product(
        ("medspacy_pyrush", "sentencizer"), (False, True), (None, 10)
    ):
        nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer"])
        nlp.add_pipe(splitter)
        nlp.add_pipe("medspacy_context", config={"max_scope": max_scope})
        if has_sections:
            nlp.add_pipe("medspacy_sectionizer")
        name = f"{splitter}, sections {has_sections}, max_scope {max_scope}"
        results[name] = [flags for text, places in cases for flags in flags_of(nlp, text, places)]
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
