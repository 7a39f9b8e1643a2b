"""mention_context beside medspaCy: python -m benchmarks.context [--peer PYTHON] [--odd]

PYTHON is the interpreter of an environment that has medspaCy, which needs Python 3.12.
"""

import csv
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import spacy
import typer
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.ner_settings import data_folder
from benchmarks.tables import print_markdown
from spacy_pu.context.rules import FLAGS
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.pipeline.docs import split_tokens_at
from spacy_pu.pipeline.entities import OVERLAPPING_KEY
from spacy_pu.terms.read import read_terminology


class Mention(NamedTuple):
    start: int
    end: int
    flags: set[str]
    concept_name: str | None = None


Case = tuple[str, list[Mention]]


def clinical(*, odd: bool) -> Iterator[Case]:
    """The ConText test kit, in lower case. A phrase that its sentence lacks is skipped."""
    lines = (data_folder("context") / "sentences.tsv").read_text(encoding="latin-1").splitlines()
    meanings = {"Negated": "negated", "Historical": "historical", "Not particular": "hypothetical"}
    for line in lines[not odd :: 2]:
        _, _, phrase, text, *answers = (" ".join(cell.split()) for cell in line.split("\t"))
        start = (
            text.find(phrase.upper())
            if phrase.upper() in text
            else text.lower().find(phrase.lower())
        )
        if start >= 0:
            flags = {meanings[answer] for answer in answers if answer in meanings}
            yield text.lower(), [Mention(start, start + len(phrase), flags)]


def bioscope() -> Iterator[Case]:
    """MeSH's hits in BioScope's abstracts. One is marked if it lies inside a cue's scope."""
    ruler = add_ruler(spacy.blank("en"), f"MeSH={data_folder('mesh') / 'descriptors.tsv'}")
    root = ElementTree.parse(data_folder("context") / "bioscope_abstracts.xml").getroot()
    for sentence in root.iter("sentence"):
        kinds = {cue.get("ref"): cue.get("type") for cue in sentence.iter("cue")}
        text, scopes = "".join(sentence.itertext()), list(_scopes(sentence, 0))
        mentions = []
        for start, end, _ in ruler.find(text).hits:
            found = {
                kinds.get(name) for first, last, name in scopes if first <= start and end <= last
            }
            flags = {"negated" if kind == "negation" else "uncertain" for kind in found if kind}
            mentions.append(Mention(start, end, flags))
        yield text, mentions


def _scopes(element: ElementTree.Element, start: int) -> Iterator[tuple[int, int, str | None]]:
    if element.tag == "xcope":
        yield start, start + len("".join(element.itertext())), element.get("id")
    start += len(element.text or "")
    for child in element:
        yield from _scopes(child, start)
        start += len("".join(child.itertext())) + len(child.tail or "")


def exams() -> Iterator[Case]:
    """The gold findings of the physical examinations, with their concepts' names."""
    names = read_terminology(f"Finding={data_folder('hpo') / 'hp.obo'}").hierarchy.names
    cases: dict[str, dict[tuple[int, int], Mention]] = {}
    for split in ("train.tsv", "dev.tsv"):
        with (data_folder("physical_exam") / split).open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if offsets := list(map(int, re.findall(r"\d+", row["Spans"]))):
                    place = min(offsets), min(max(offsets), len(row["Text"]))
                    flags = {"negated"} if row["Negated"] == "X" else set()
                    mention = Mention(*place, flags, names.get(row["Term"]))
                    cases.setdefault(row["Text"], {})[place] = mention
    return ((text, list(mentions.values())) for text, mentions in cases.items())


def our_flags(cases: list[Case]) -> list[list[str]]:
    nlp, found = spacy.blank("en"), []
    nlp.add_pipe("mention_context")
    for text, mentions in cases:
        doc = split_tokens_at(nlp.make_doc(text), (at for one in mentions for at in one[:2]))
        spans = [doc.char_span(*one[:2], "X", alignment_mode="expand") for one in mentions]
        doc.spans[OVERLAPPING_KEY] = spans  # type: ignore[assignment]
        for span, mention in zip(doc.spans[OVERLAPPING_KEY], mentions, strict=True):
            span._.concept_name = mention.concept_name
        marked = nlp(doc).spans[OVERLAPPING_KEY]
        found += [[flag for flag in FLAGS if span._.get(f"is_{flag}")] for span in marked]
    return found


def peer_flags(python: Path, cases: list[Case]) -> dict[str, list[list[str]]]:
    given = json.dumps([(text, [one[:2] for one in mentions]) for text, mentions in cases])
    command = [python, Path(__file__).with_name("context_peer.py")]
    return json.loads(subprocess.check_output(command, input=given.encode()))


def scores(cases: list[Case], found: list[list[str]], flag: str) -> list[float]:
    gold = [flag in mention.flags for _, mentions in cases for mention in mentions]
    marked = [flag in flags for flags in found]
    figures = precision_recall_fscore_support(gold, marked, average="binary", zero_division=0)
    return [100 * float(figure) for figure in figures[:3]]


def main(peer: Path | None = None, odd: bool = False) -> None:
    corpora = {"Clinical sentences": (clinical(odd=odd), ["negated", "historical", "hypothetical"])}
    if not odd:
        corpora["BioScope"] = bioscope(), ["negated", "uncertain"]
        corpora["Normal findings"] = exams(), ["negated"]
    rows = []
    for name, (stream, flags) in corpora.items():
        cases = [case for case in stream if case[1]]
        ours, settings = our_flags(cases), peer_flags(peer, cases) if peer else {"": []}
        for flag in flags:
            marked = sum(flag in one.flags for _, mentions in cases for one in mentions)
            f1 = {
                setting: scores(cases, found, flag)[2]
                for setting, found in settings.items()
                if found
            }
            best = max(f1, key=f1.__getitem__, default="")
            row = [name, flag, f"{marked:,} of {len(ours):,}", *scores(cases, ours, flag)]
            rows.append([*row, f1.get(best, ""), best])
    header = ["Corpus", "Flag", "Mentions", "Precision", "Recall", "F1", "medspaCy's F1", "At"]
    print_markdown("Context, with medspaCy at its best setting for each row", header, rows)


if __name__ == "__main__":
    typer.run(main)
