"""Running a pipeline over a corpus of any size, shard by shard, for label and tag."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.util import load_config_from_str, load_model_from_config

from spacy_pu.about import __version__
from spacy_pu.errors import InputError
from spacy_pu.io.output import output_suffix
from spacy_pu.io.set_aside import SetAside
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, check_row_count
from spacy_pu.ner.document import Document, make_doc
from spacy_pu.ner.formats.brat import BRAT_FOLDER
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.formats.tagged import TAGGED_SUFFIXES, encode_tagged, write_tagged
from spacy_pu.ner.list_pipeline import ListPipeline
from spacy_pu.ner.model_files import check_model_folder
from spacy_pu.options import Options
from spacy_pu.pipeline.entities import ruler_group
from spacy_pu.pipeline.mention_context import MentionContext
from spacy_pu.progress import say
from spacy_pu.scale.journal import Journal, Outcome
from spacy_pu.scale.shards import Spool, in_shards
from spacy_pu.scale.workers import Workers
from spacy_pu.text import is_blank

SHARD_CHARACTERS = 100_000
_DOCUMENT_OVERHEAD = 20  # in characters, so that empty documents fill a shard too
_CACHED_CHARACTERS = 1_000_000  # of the distinct words that the tokenizer remembers
_WORDS_A_CALL = 16
_OWN_FACTORIES = {"distant_ruler", "pu_ner", "term_linker", "mention_context", "doc_expander"}


@dataclass
class Counts:
    """What label or tag read and found.

    entities: their number by label.
    unusual: the hits that were ambiguous, split a token, or were skipped inside one.
    set_aside: the records that could not be read.
    """

    documents: int = 0
    entities: Counter[str] = field(default_factory=Counter)
    unusual: Counter[str] = field(default_factory=Counter)
    set_aside: int = 0


class ShardedCorpus:
    """A corpus on disk, in shards. It is read at once, so that a late fault is found early."""

    def __init__(
        self, paths: list[Path], output: Path, inputs: list[Path], options: Options
    ) -> None:
        self._output, self._aside = output, SetAside(output, inputs, strict=options.strict)
        self._suffix = output_suffix(output, TAGGED_SUFFIXES)
        if self._suffix == BRAT_FOLDER:
            check_model_folder(output, overwrite=True, inputs=inputs)
        documents = read_corpus(paths, options.encoding)
        if self._suffix in TABLE_SUFFIXES:
            documents = map(_with_place, documents)
        self.has_text = False
        say("Reading...")
        with self._aside.collecting():
            self._shards = Spool(in_shards(documents, SHARD_CHARACTERS, self._size))
        if self._aside.first and not self.has_text:
            raise self._aside.first

    def documents(self) -> Iterator[Document]:
        """All documents, a shard at a time in random order, so that the first are a fair sample."""
        order = random.Random(0).sample(range(len(self._shards)), len(self._shards))
        return (document for at in order for document in self._shards[at])

    def run(
        self, nlp: Language | ListPipeline, job: str, workers: Workers, description: str
    ) -> Counts:
        """Annotate and write the corpus. `job` must differ wherever the results would."""
        rules = [pipe.rules for _, pipe in nlp.components if isinstance(pipe, MentionContext)]
        config = nlp.config.to_str() if isinstance(nlp, Language) else nlp.pipe_factories
        job = f"{__version__}{config}{rules}{job}"
        digest = hashlib.sha256(job.encode()).hexdigest()
        journal = Journal(self._output, digest, self._shards)
        annotator, rows = _Annotator(nlp, self._suffix, workers.gpu_id), 0
        for found in journal.complete(annotator, workers, description):
            try:
                check_row_count(self._output, rows := rows + sum(found["entities"].values()))
            except InputError:
                journal.discard()  # this job can never be finished
                raise
        counts = Counts(set_aside=self._aside.count)

        def parts() -> Iterator[bytes]:
            for found, data in journal.outcomes():
                counts.documents += found["documents"]
                counts.entities.update(found["entities"])
                counts.unusual.update(found["unusual"])
                yield data

        write_tagged(self._output, parts())
        self._aside.save()
        journal.discard()
        return counts

    def _size(self, document: Document) -> int:
        self.has_text = self.has_text or not is_blank(document.text)
        return len(document.text) + _DOCUMENT_OVERHEAD


def _with_place(document: Document) -> Document:
    """Give a document that has no fields its file and line, to find it by from a table."""
    place = {"file": document.path, "line": document.line}
    return document if document.fields else replace(document, fields=place)


class _Annotator:
    def __init__(self, nlp: Language | ListPipeline, suffix: str, gpu_id: int) -> None:
        self._nlp, self._suffix, self._gpu_id = nlp, suffix, gpu_id
        self._cached_words: set[str] = set()
        self._cached_characters = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as config and bytes, so that a worker builds the model on its own device."""
        if isinstance(self._nlp, ListPipeline):
            return _Annotator, (self._nlp, self._suffix, self._gpu_id)
        state = self._nlp.config.to_str(), self._nlp.to_bytes(), self._nlp.disabled
        return _rebuild, (*state, self._suffix, self._gpu_id)

    def __call__(self, documents: list[Document]) -> Outcome:
        nlp = self._nlp
        # A memory zone forgets the shard's words afterwards. The tokenizer caches nothing inside
        # one, so the first shards fill its cache; other components may not expect to forget.
        if not (is_warm := self._cached_characters > _CACHED_CHARACTERS):
            self._cache_words(documents)
        forgets = is_warm and set(nlp.pipe_factories.values()) <= _OWN_FACTORIES
        with nlp.memory_zone() if forgets else nullcontext():
            docs = list(nlp.pipe(make_doc(nlp, document) for document in documents))
            unusual: Counter[str] = Counter()
            for doc in docs:
                if attrs := getattr(ruler_group(doc), "attrs", None):
                    unusual.update(attrs)
            entities = Counter(entity.label_ for doc in docs for entity in doc.ents)
            counts = {"documents": len(docs), "entities": entities, "unusual": unusual}
            return counts, encode_tagged(docs, self._suffix)

    def _cache_words(self, documents: list[Document]) -> None:
        """Tokenise the new words a few at a time, so that the tokenizer caches them.

        In running text, it caches nothing that follows a special case like `e.g.` or `n't`.
        """
        words = {word for document in documents for word in document.text.split()}
        words -= self._cached_words
        self._cached_words |= words
        self._cached_characters += sum(map(len, words))
        tokenizer: Any = self._nlp.tokenizer
        if type(tokenizer) is Tokenizer and any(document.words is None for document in documents):
            tokenizer.max_cache_size = max(tokenizer.max_cache_size, _CACHED_CHARACTERS)
            ordinary = sorted(words.difference(tokenizer.rules or ()))
            for at in range(0, len(ordinary), _WORDS_A_CALL):
                tokenizer(" ".join(ordinary[at : at + _WORDS_A_CALL]))


def _rebuild(config: str, data: bytes, disabled: list[str], suffix: str, gpu_id: int) -> _Annotator:
    from spacy_pu.models.devices import use_device  # which imports torch

    use_device(gpu_id)
    nlp = load_model_from_config(load_config_from_str(config), disable=disabled)
    return _Annotator(nlp.from_bytes(data), suffix, gpu_id)
