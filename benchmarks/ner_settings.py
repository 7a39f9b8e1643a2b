"""The nine NER settings, and the files that a user would have for each."""

import csv
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import srsly

from scripts.assets import ASSETS, fetch
from spacy_pu.errors import InputError
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.terms.read import read_terms

RESULTS = Path("results/ner")
SEED = 0

Sentence = Iterable[tuple[str, str]]  # words with their tags


@dataclass(frozen=True)
class Files:
    """`train` has gold labels, which no reader of a corpus parses. Only scoring reads them."""

    train: Path
    valid: Path
    test: Path
    terms: Path | None = None
    annotations: Path | None = None

    @classmethod
    def of(cls, splits: Iterable[Path], terms: Path) -> "Files":
        train, valid, test = splits
        return cls(train, valid, test, terms)

    @property
    def sources(self) -> dict[str, Any]:
        """The arguments of spacy_pu.train."""
        if self.annotations:
            return {"annotations": self.annotations}
        return {"corpus": self.train, "terms": self.terms}


def data_folder(name: str) -> Path:
    fetch(f"{name}/")
    (RESULTS / "data").mkdir(parents=True, exist_ok=True)
    return ASSETS / name


def _write_terms(name: str, rows: Iterable[Any], header: str = "term label") -> Path:
    path = RESULTS / "data" / f"{name}.csv"
    write_table(path, header.split(), rows)
    return path


def _write_conll(name: str, sentences: Iterable[Sentence]) -> Path:
    path = RESULTS / "data" / f"{name}.conll"
    blocks = (
        "".join(f"{w}\t{tag}\n" for w, tag in sentence if w.strip()) for sentence in sentences
    )
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def paper_list(name: str, percent: int = 100) -> Files:
    """The CMPU paper's term lists, of which it takes the first `percent` for each label."""
    folder, by_label = data_folder(name), defaultdict(list)
    for term in read_terms(folder / "terms"):
        by_label[term.label].append(term[:2])
    rows = (row for rows in by_label.values() for row in rows[: len(rows) * percent // 100])
    splits = (folder / file for file in ("train.dict.txt", "valid.txt", "test.txt"))
    return Files.of(splits, _write_terms(f"{name}-{percent}", rows))


def conll_kb() -> Files:
    folder, tags = data_folder("conll2003"), ["O", "I-PER", "I-LOC", "I-ORG", "I-MISC"]
    blocks = (folder / "train.kb.txt").read_text(encoding="utf-8").split("\n\n")
    rows = (map(str.split, block.strip().splitlines()) for block in blocks)
    labels = _write_conll("conll-kb", (((r[0], tags[int(r[2])]) for r in one) for one in rows))
    return Files(folder / "train.dict.txt", folder / "valid.txt", folder / "test.txt", None, labels)


def mesh() -> Files:
    """MeSH's names as they are. Its tree gives the labels."""
    source, trees = data_folder("mesh"), defaultdict(list)
    for concept, _, number in _rows(source / "tree-numbers.tsv"):
        trees[concept].append(number)

    def rows() -> Iterator[list[str]]:
        for concept, name, synonyms in _rows(source / "descriptors.tsv"):
            for label, branches in (("Chemical", ("D",)), ("Disease", ("C", "F03"))):
                if any(number.startswith(branches) for number in trees[concept]):
                    yield [name, label, concept, synonyms]
                    break

    folder = data_folder("bc5cdr_abstracts")
    splits = (folder / f"{split}.pubtator.txt" for split in ("train", "valid", "test"))
    return Files.of(splits, _write_terms("mesh", rows(), "term label id synonyms"))


def wikigold() -> Files:
    folder = data_folder("wikigold")

    def split(name: str, kind: str = "true") -> Path:
        texts, tags = (
            map(str.split, (folder / f"{name}_{file}.txt").read_text(encoding="utf-8").splitlines())
            for file in ("text", f"label_{kind}")
        )
        return _write_conll(f"wikigold-{name}-{kind}", map(zip, texts, tags))

    return Files(split("train"), split("valid"), split("test"), None, split("train", "dist"))


def skillspan() -> Files:
    folder = data_folder("skillspan")

    def sentences(split: str) -> Iterator[Sentence]:
        for record in srsly.read_jsonl(folder / f"{split}.jsonl"):
            tags = (tag if tag == "O" else f"{tag}-Knowledge" for tag in record["tags_knowledge"])
            yield zip(record["tokens"], tags, strict=True)

    splits = (_write_conll(f"skillspan-{s}", sentences(s)) for s in ("train", "valid", "test"))
    rows = ([name, "Knowledge"] for name, code in _rows(folder / "esco.tsv") if code[0] == "K")
    return Files.of(splits, _write_terms("esco", rows))


def sampled_names(name: str, share: float) -> Files:
    """The list is a random share of the training text's distinct names, each with its label."""
    splits = [data_folder(name) / f"{split}.txt" for split in ("train", "valid", "test")]
    documents = read_labelled(splits[0])
    names = sorted({(d.text[m.start : m.end], m.label) for d in documents for m in d.mentions})
    return Files.of(
        splits, _write_terms(name, random.Random(SEED).sample(names, int(share * len(names))))
    )


SETTINGS: dict[str, Callable[[], Files]] = {
    "mesh": mesh,
    "wikigold": wikigold,
    "restaurant": partial(sampled_names, "mit_restaurant", 0.3),
    "skillspan": skillspan,
    "wnut": partial(sampled_names, "wnut17", 0.5),
    "conll": partial(paper_list, "conll2003"),
    "conll-kb": conll_kb,
    "bc5cdr": partial(paper_list, "bc5cdr"),
    "bc5cdr20": partial(paper_list, "bc5cdr", 20),
}


def chosen_settings(names: list[str] | None, known: Collection[str] = SETTINGS) -> list[str]:
    if unknown := set(names or ()) - set(known):
        raise InputError(f"There is no setting {min(unknown)!r}.", f"Use {', '.join(known)}.")
    return names or list(known)
