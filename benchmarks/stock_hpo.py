"""FastHPOCR in place of `label`: python -m benchmarks.stock_hpo CORPUS.jsonl INDEX OUT.jsonl"""

import json
import sys
from pathlib import Path

from FastHPOCR.HPOAnnotator import HPOAnnotator


def main(corpus: Path, index: Path, output: Path) -> None:
    annotator = HPOAnnotator(str(index))
    with corpus.open(encoding="utf-8") as lines, output.open("w", encoding="utf-8") as file:
        for text in (json.loads(line)["text"] for line in lines):
            found = annotator.annotate(text, longestMatch=True)
            spans = [[one.getStartOffset(), one.getEndOffset(), one.getHPOUri()] for one in found]
            file.write(json.dumps({"text": text, "spans": spans}) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
