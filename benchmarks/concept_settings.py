"""The settings with concept ids: a terminology as it comes, raw text, and gold for scoring."""

import csv
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from spacy.language import Language
from spacy.tokens import Doc

from benchmarks.ner_settings import RESULTS, data_folder
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.ner.document import Document, Mention
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.ner.training.sampling import partial_docs
from spacy_pu.options import Options
from spacy_pu.pipeline.distant_ruler import DistantRuler

MODELS = Path("results/concepts")
CRAFT_SPLITS = {"train": ("train", 22), "valid": ("dev", 7), "test": ("test", 10)}


@dataclass(frozen=True)
class Setting:
    """What training is given, and `gold`, which returns a split's documents with their mentions.

    nested: whether the gold has overlapping mentions, so that ours are scored too.
    """

    corpus: Path
    terms: Sequence[str]
    gold: Callable[[str], list[Document]]
    branches: Sequence[str] = ()
    skip_branches: Sequence[str] = ()
    nested: bool = False
    current_ids: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def arguments(self) -> list[object]:
        """The command line of spacy-pu train."""
        options = {"--terms": self.terms, "--branch": self.branches}
        options["--skip-branch"] = self.skip_branches
        pairs = ((name, value) for name, values in options.items() for value in values)
        return [self.corpus, *(item for pair in pairs for item in pair)]

    def add_ruler(self, nlp: Language) -> DistantRuler:
        """Add the ruler that training starts from."""
        options = Options(branches=self.branches, skip_branches=self.skip_branches)
        ruler = add_ruler(nlp, self.terms, options)
        ruler.adapt(document.text for document in read_corpus(self.corpus))
        return ruler

    def partial_docs(self, nlp: Language) -> list[Doc]:
        """Add the ruler, and return the training text with its hits."""
        self.add_ruler(nlp)
        return list(partial_docs(nlp, read_corpus(self.corpus), []))


def mesh(*skipped: str) -> Setting:
    """MeSH's two tables, on BC5CDR's abstracts."""
    source, folder = data_folder("mesh"), data_folder("bc5cdr_abstracts")
    return Setting(
        folder / "train.pubtator.txt",
        [str(source / "descriptors.tsv"), str(source / "tree-numbers.tsv")],
        lambda split: read_labelled(folder / f"{split}.pubtator.txt"),
        ["Chemical=D", "Disease=C", "Disease=F03"],
        skipped,
    )


def exams() -> Setting:
    """HPO's findings, on physical examinations. The training split also serves for validation."""
    ontology, folder = data_folder("hpo") / "hp.obo", data_folder("physical_exam")

    def gold(split: str) -> list[Document]:
        documents: dict[str, Document] = {}
        path = folder / ("dev.tsv" if split == "test" else "train.tsv")
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                document = documents.setdefault(row["StringID"], Document(row["Text"]))
                offsets = list(map(int, re.findall(r"\d+", row["Spans"])))
                if row["Negated"] != "X" and row["Term"].startswith("HP:") and offsets:
                    document.add(Mention(min(offsets), max(offsets), "Finding"), [row["Term"]])
        return list(documents.values())

    corpus, current = _write_texts("exams", gold("train")), _current_ids(ontology)
    return Setting(corpus, [str(ontology)], gold, ["Finding=HP:0000118"], (), True, current)


def craft(prefix: str) -> Setting:
    """One of CRAFT's ontologies, on its whole articles."""
    folder, ontology = data_folder("craft"), RESULTS / "data" / f"{prefix}.obo"
    if not ontology.exists():
        with zipfile.ZipFile(folder / f"{prefix}.obo.zip") as archive:
            ontology.write_bytes(archive.read(ontology.name))

    def gold(split: str) -> list[Document]:
        name, count = CRAFT_SPLITS[split]
        articles = (folder / "ids" / f"{name}.txt").read_text(encoding="utf-8").split()[:count]
        return [_craft_article(folder, prefix, article) for article in articles]

    corpus, current = _write_texts("craft", gold("train")), _current_ids(ontology)
    return Setting(corpus, [f"{prefix}={ontology}"], gold, nested=True, current_ids=current)


def _craft_article(folder: Path, prefix: str, article: str) -> Document:
    """A discontinuous mention runs between its outer ends."""
    document = Document((folder / "txt" / f"{article}.txt").read_bytes().decode())
    root = ElementTree.parse(folder / prefix / f"{article}.xml").getroot()
    classes = {one.get("id"): one.find("mentionClass") for one in root.iter("classMention")}
    for annotation in root.iter("annotation"):
        [mention] = annotation.iter("mention")
        offsets = [int(at) for span in annotation.iter("span") for at in span.attrib.values()]
        concept = classes[mention.get("id")].get("id", "")  # type: ignore[union-attr]
        if offsets and concept.startswith(f"{prefix}:"):
            document.add(Mention(min(offsets), max(offsets), prefix), [concept])
    return document


def _write_texts(name: str, documents: list[Document]) -> Path:
    path = RESULTS / "data" / f"{name}.jsonl"
    if not path.exists():
        write_jsonl(path, ({"text": document.text} for document in documents))
    return path


def _current_ids(ontology: Path) -> dict[str, str]:
    """The current id for each alternate or replaced one, read apart from the product's reader."""
    current: dict[str, str] = {}
    for stanza in ontology.read_text(encoding="utf-8").split("[Term]")[1:]:
        own = re.findall(r"^id: (\S+)", stanza, re.MULTILINE)[0]
        current |= dict.fromkeys(re.findall(r"^alt_id: (\S+)", stanza, re.MULTILINE), own)
        for successor in re.findall(r"^replaced_by: (\S+)", stanza, re.MULTILINE)[:1]:
            current.setdefault(own, successor)
    return current


SETTINGS: dict[str, Callable[[], Setting]] = {
    "mesh": mesh,
    "exams": exams,
    "uberon": partial(craft, "UBERON"),
    "cl": partial(craft, "CL"),
    "so": partial(craft, "SO"),
    "mesh-narrow": partial(mesh, "D08", "D12.776", "D27"),  # no enzymes, proteins or drug classes
}
