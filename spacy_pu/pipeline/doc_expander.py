"""doc_expander: scores a Doc by how much it is like a few seeds, and unlike the collection."""

import io
import json
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy
import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

import spacy_pu.pipeline.entities  # noqa: F401 - registers doc._.pu_score
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.methods import make_ranker
from spacy_pu.migrations import migrate_expander
from spacy_pu.models.sentences import SentenceEncoder, sentence_encoder
from spacy_pu.pipeline.saved import FORMAT_VERSION, reading_saved, upgraded
from spacy_pu.rankers.base import Items, Ranker, State, no_vectors
from spacy_pu.rankers.expansion import Expansion, fit_expansion
from spacy_pu.risks.base import sigmoid
from spacy_pu.scale.shards import LazyList, concatenated
from spacy_pu.scale.workers import ThisProcess, Workers
from spacy_pu.text import is_blank

Text = str | Doc


class DocExpander(Pipe):
    """Sets `doc._.pu_score`, and `doc.cats[label]`, which is above 0.5 beyond the cut-off.

    The pipe has an encoder of its own. One shared with pu_ner would drift as that is trained.
    """

    def __init__(
        self,
        name: str = "doc_expander",
        *,
        ranker: str | Ranker = "fused",
        encoder: PathLike | None = DOCUMENT_ENCODER,
        label: str = "RELEVANT",
        seed: int = 0,
    ) -> None:
        self.name = name
        self.ranker: Ranker = make_ranker(ranker) if isinstance(ranker, str) else ranker
        self.seed = seed
        self.cfg: dict[str, Any] = {"format_version": FORMAT_VERSION, "label": label}
        self._encoder = sentence_encoder(encoder)
        self._state: State = {}

    @property
    def labels(self) -> tuple[str, ...]:
        """The one key that the pipe sets in `doc.cats`."""
        return (self.cfg["label"],)

    @property
    def uses_encoder(self) -> bool:
        """Whether the fitted ranker reads sentence vectors."""
        return self.cfg.get("uses_encoder", False)

    def embed(self, texts: Sequence[str]) -> numpy.ndarray | None:
        """Return one unit vector for each text, or None if the ranker reads only words."""
        return self._encoder(texts) if self._encoder and self.uses_encoder else None

    def fit(
        self,
        seeds: Iterable[Text],
        collection: Iterable[Text],
        decisions: dict[int, bool] | None = None,
        *,
        workers: Workers | None = None,
    ) -> Expansion:
        """Learn from the seeds and the collection, and return the collection's ranking.

        `decisions` says for positions in the collection whether the record proved relevant.
        """
        seed_texts, texts = list(_texts(seeds)), _texts(collection)
        workers = workers or ThisProcess()
        # The seeds join the workers' share only on a GPU, whose precision may not be ours.
        shared = concatenated(texts, seed_texts) if workers.gpu_id >= 0 else texts
        embed = self._encoder.for_collection(shared, workers) if self._encoder else no_vectors
        self._state, self.cfg["uses_encoder"], expansion = fit_expansion(
            self.ranker, seed_texts, texts, decisions or {}, embed, workers, self.seed
        )
        self.cfg["threshold"] = expansion.threshold
        self.cfg["spread"] = float(expansion.scores.std()) or 1.0
        return expansion

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Fit, if some examples have this pipe's label in their cats: those are the seeds."""
        docs = [example.reference for example in get_examples()]
        is_seed = [doc.cats.get(self.cfg["label"], 0) > 0.5 for doc in docs]
        if any(is_seed):
            pairs = list(zip(docs, is_seed, strict=True))
            self.fit([doc for doc, yes in pairs if yes], [doc for doc, yes in pairs if not yes])

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Score the Docs in batches."""
        if not self._state:
            cause = f"{self.name} has not been fitted."
            raise InputError(cause, "Call its fit(seeds, collection) first.")
        embed = self._encoder.encode if self._encoder else no_vectors
        for batch in minibatch(stream, batch_size):
            # A blank Doc keeps a pu_score of None.
            docs = [doc for doc in batch if not is_blank(doc.text)]
            items = Items([doc.text for doc in docs], embed)
            scores = self.ranker.score(self._state, items) if docs else ()
            for doc in batch:
                doc.cats[self.cfg["label"]] = 0.0
            for doc, score in zip(docs, scores, strict=True):
                doc._.pu_score = float(score)
                lead = numpy.float64(score - self.cfg["threshold"]) / self.cfg["spread"]
                doc.cats[self.cfg["label"]] = float(sigmoid(numpy.asarray(lead)))
            yield from batch

    def to_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> None:
        """Save the fit, with the encoder if the ranker reads it."""
        path = Path(path)
        path.mkdir(parents=True, exist_ok=True)
        # With sort_keys, srsly writes floats in full. write_json would round the threshold.
        (path / "cfg").write_text(srsly.json_dumps(self.cfg, indent=2, sort_keys=True))
        numpy.savez(path / "state.npz", allow_pickle=False, **self._state)
        if self._encoder and self.uses_encoder:
            self._encoder.copy_to(path / "encoder")

    def from_disk(self, path: PathLike, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_disk` saved, in this format or an earlier one."""
        path = Path(path)
        with reading_saved(path / "cfg"):
            cfg = json.loads((path / "cfg").read_bytes())  # srsly's parser rounds floats
        with reading_saved(state := path / "state.npz"), numpy.load(state) as arrays:
            self._state = dict(arrays)
        with reading_saved(path / "cfg"):
            self.cfg = upgraded(cfg, "doc_expander", migrate_expander, self._state, self.ranker)
        if self.uses_encoder:
            self._encoder = SentenceEncoder(str(path / "encoder")).load()
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the files of `to_disk` as a ZIP archive."""
        buffer = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(buffer, "w") as archive:
            self.to_disk(folder)
            for file in sorted(Path(folder).rglob("*")):
                archive.write(file, file.relative_to(folder))
        return buffer.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` returned."""
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(io.BytesIO(data)) as archive:
            archive.extractall(folder)
            return self.from_disk(folder)


def _texts(texts: Iterable[Text]) -> Sequence[str]:
    if isinstance(texts, str | Doc):
        raise InputError("A single text was given.", "Give a list of texts or of Docs.")
    items = texts if isinstance(texts, Sequence) else list(texts)
    return LazyList(len(items), lambda at: str(items[at]))
