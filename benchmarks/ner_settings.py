"""The CMPU paper's four settings."""

from dataclasses import dataclass
from pathlib import Path

import spacy

from scripts.assets import ASSETS, fetch
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import staged
from spacy_pu.models.tokens import Tokens
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.ner.training.sampling import partial_docs
from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.terms.formats.patterns import term_to_pattern
from spacy_pu.terms.read import read_terms

RESULTS = Path("results/ner")
_KB_TAGS = ["O", "I-PER", "I-LOC", "I-ORG", "I-MISC"]


@dataclass(frozen=True)
class Setting:
    """`percent` is how much of each term file is used, from its top; 0 means the KB's labels."""

    folder: str
    percent: int

    def file(self, split: str) -> Path:
        return ASSETS / self.folder / ("train.dict.txt" if split == "train" else f"{split}.txt")

    def model(self, variant: str = "") -> Path:
        return RESULTS / f"{self.folder}-{self.percent}{variant}"

    def terms(self) -> Path:
        terms = read_terms(ASSETS / self.folder / "terms")
        kept = []
        for label in sorted({term.label for term in terms}):
            of_label = [term for term in terms if term.label == label]
            kept += of_label[: len(of_label) * self.percent // 100]
        path = RESULTS / f"{self.folder}-{self.percent}.jsonl"
        with staged(path) as draft:
            write_jsonl(draft, map(term_to_pattern, kept))
        return path

    def annotations(self) -> Path:
        """The knowledge base's column alone, so that the gold one cannot be read."""
        lines = (ASSETS / self.folder / "train.kb.txt").read_text(encoding="utf-8").splitlines()
        rows = (f"{r[0]} {_KB_TAGS[int(r[2])]}" if (r := line.split()) else "" for line in lines)
        path = RESULTS / "kb.conll"
        with staged(path) as draft:
            draft.write_text("\n".join(rows), encoding="utf-8")
        return path

    def training_arguments(self) -> list[object]:
        if self.percent:
            return [self.file("train"), "--terms", self.terms()]
        return ["--annotations", self.annotations()]

    def tokens(self) -> Tokens:
        if not self.percent:
            return labelled_tokens(self.annotations())
        nlp = spacy.blank("en")
        ruler = add_ruler(nlp, self.terms())
        return collect_tokens(partial_docs(nlp, read_corpus(self.file("train")), []), ruler.labels)


def labelled_tokens(path: Path) -> Tokens:
    documents = read_labelled(path)
    labels = sorted({mention.label for document in documents for mention in document.mentions})
    return collect_tokens(partial_docs(spacy.blank("en"), [], documents), labels)


def fetch_settings() -> None:
    for folder in {setting.folder for setting in SETTINGS.values()}:
        fetch(folder)


SETTINGS = {
    "CoNLL (Dict)": Setting("conll2003", 100),
    "CoNLL (KB)": Setting("conll2003", 0),
    "BC5CDR (big)": Setting("bc5cdr", 100),
    "BC5CDR (20%)": Setting("bc5cdr", 20),
}
