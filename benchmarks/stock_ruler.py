"""What `label` replaces: python -m benchmarks.stock_ruler CORPUS.txt TERMS.csv OUT.jsonl"""

import csv
import sys
from pathlib import Path
from typing import Any

import spacy
import srsly


def main(corpus: Path, terms: Path, output: Path) -> None:
    nlp = spacy.blank("en")
    ruler: Any = nlp.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    rows = csv.DictReader(terms.read_text(encoding="utf-8-sig").splitlines())
    ruler.add_patterns([{"label": row["label"], "pattern": row["term"]} for row in rows])
    docs = nlp.pipe(corpus.read_text(encoding="utf-8").splitlines())
    records = (
        {"text": doc.text, "spans": [[e.start_char, e.end_char, e.label_] for e in doc.ents]}
        for doc in docs
    )
    srsly.write_jsonl(output, records)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
