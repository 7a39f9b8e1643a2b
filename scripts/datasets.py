"""The NER data sets of project.yml."""

from dataclasses import dataclass, field
from pathlib import Path

from scripts.assets import ASSETS
from spacy_pu.defaults import TRAINING_MINUTES
from spacy_pu.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """The benchmarks' training files have a gold column, which no reader of a corpus parses."""

    folder: str
    train_file: str = "train.dict.txt"
    test_file: str = "test.txt"
    terms_file: str = "terms"
    published_priors: dict[str, float] = field(default_factory=dict)
    plurals: bool = False
    minutes: float = TRAINING_MINUTES

    @property
    def train(self) -> Path:
        return ASSETS / self.folder / self.train_file

    @property
    def test(self) -> Path:
        return ASSETS / self.folder / self.test_file

    @property
    def terms(self) -> Path:
        return ASSETS / self.folder / self.terms_file


DATASETS = {
    "conll": Dataset(
        "conll2003", published_priors={"PER": 0.0315, "LOC": 0.0377, "ORG": 0.0354, "MISC": 0.0155}
    ),
    "bc5cdr": Dataset("bc5cdr", published_priors={"Chemical": 0.0503, "Disease": 0.0504}),
    "sample": Dataset("sample", "corpus.txt", "test.jsonl", "terms.csv", plurals=True, minutes=2),
}


def dataset_named(name: str) -> Dataset:
    if name not in DATASETS:
        raise InputError(f"There is no data set {name!r}.", f"Use one of {', '.join(DATASETS)}.")
    return DATASETS[name]
