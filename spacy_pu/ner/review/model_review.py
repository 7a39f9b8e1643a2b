"""The ModelReview class, which the page and Python programs drive a review of a pipeline with."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any, Self, Unpack

from spacy.language import Language

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import check_writable, locked, reserved, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES
from spacy_pu.ner import model_files
from spacy_pu.ner.formats.corpus import empty_corpus, read_corpus
from spacy_pu.ner.review import exports, figures
from spacy_pu.ner.review.check import MAX_SAMPLE, Check, Difference, Scores, more_to_judge, score
from spacy_pu.ner.review.concepts import search_concepts, suggested_concepts, unused_id
from spacy_pu.ner.review.decisions import WITHDRAWN
from spacy_pu.ner.review.history import (
    CHANGEABLE,
    Changes,
    Choice,
    Decision,
    Kind,
    standing_decisions,
    term_entry,
)
from spacy_pu.ner.review.marked_tables import read_marked_terms
from spacy_pu.ner.review.ownership import open_decisions
from spacy_pu.ner.review.pool import Entity, Sentence, sample_sentences
from spacy_pu.ner.review.queues import SentenceQueue, TermQuestion, places_of, term_questions
from spacy_pu.ner.review.retraining import update_model
from spacy_pu.ner.review.saved_model import SavedModel
from spacy_pu.ner.review.validation import check_label, checked_entities, checked_term
from spacy_pu.options import Options, takes_options
from spacy_pu.pipeline.predictions import term_key
from spacy_pu.terms.term import Term


class ModelReview:
    """A saved pipeline, a sample of its corpus, and a user's decisions. It is not thread-safe.

    A decision is on disk when its method returns. One on a term is then in the saved pipeline too.
    A call that repeats a `request_id` changes nothing. Several processes may review one pipeline.

    corpus: by default, the sample of the training text in the pipeline's folder.
    decisions: their file. By default it is the pipeline's own, or else a new one beside the folder.
    """

    def __init__(
        self,
        model: PathLike,
        corpus: Paths = (),
        *,
        decisions: PathLike | None = None,
        encoding: str | None = None,
    ) -> None:
        self.folder = _pipeline_folder(model)
        self._inputs = as_paths(corpus) or [_stored_sample(self.folder)]
        if not (sentences := sample_sentences(read_corpus(self._inputs, encoding))):
            raise empty_corpus(self._inputs)
        check_writable(self.folder / "meta.json")
        with model_files.editing(self.folder):
            self._model = SavedModel(self.folder)
            self._decisions = open_decisions(self._model, Path(decisions) if decisions else None)
            self._model.set_terms(self._decisions.terms())
        self.path = Path(self._decisions.path or "")
        self._decisions.draw_sample(sentences[: min(len(sentences) // 4, MAX_SAMPLE)])
        self.sample = self._decisions.sample()
        kept_out = {sentence.text for sentence in self.sample}
        self._pool = [sentence for sentence in sentences if sentence.text not in kept_out]
        self._sentence_queue: SentenceQueue | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._decisions.close()

    def backup(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a whole copy of the file of decisions."""
        self._decisions.backup(path, overwrite=overwrite)

    @property
    def nlp(self) -> Language:
        """The pipeline, with the decisions on terms applied."""
        return self._model.nlp

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that the model predicts."""
        return self._model.tagger.ner.labels

    @property
    def has_concepts(self) -> bool:
        """Whether the pipeline has a term_linker."""
        return self._model.linker is not None

    def concepts(self, text: str, label: str) -> dict[str, str]:
        """The ids and preferred names of the concepts that fit a name or an id, best first."""
        linker = self._model.linker
        return (
            suggested_concepts(linker, text, label) if linker is not None and text.strip() else {}
        )

    def search_concepts(self, query: str, label: str) -> dict[str, str]:
        """Like `concepts`, but with no guesses: each has this id, or a name with these words."""
        linker = self._model.linker
        return search_concepts(linker, query, label) if linker is not None else {}

    def new_id(self, wanted: str = "") -> str:
        """Return an id for a new concept: `wanted` unless it is in use, or else a random one."""
        return unused_id(wanted, self._model.concept_ids())

    def entities(self, sentence: Sentence) -> list[Entity]:
        """What the pipeline now tags in a sentence."""
        return self._model.tagger.entities(sentence)

    def count(self, kind: Kind) -> int:
        """The number of decisions of a kind, skipped ones included."""
        return len(self._decisions.latest(kind))

    @cached_property
    def term_questions(self) -> list[TermQuestion]:
        """All terms, the most useful first. Asking for them tags the sample, once for a model."""
        self._sync()
        tagger = self._model.tagger
        tagger.prepare(sentence.passage for sentence in (*self._pool, *self.sample))
        self._decisions.add_snapshot(self._model.digest, list(map(self.entities, self.sample)))
        return term_questions(tagger, self._pool)

    def next_term(self) -> TermQuestion | None:
        """The most useful term that is not yet decided or skipped, or None if none is left."""
        done = {*self._decisions.latest("term"), *(term_key(*t[:2]) for t in self.terms())}
        return next((q for q in self.term_questions if term_key(q.text, q.label) not in done), None)

    def decide_term(
        self,
        text: str,
        label: str,
        choice: Choice,
        *,
        new_text: str | None = None,
        new_label: str | None = None,
        id: str | None = None,
        request_id: str | None = None,
    ) -> None:
        """Accept, reject or skip a term, as it is given or with `new_text` and `new_label`.

        Accepting a new form rejects the old one, unless the new one lengthens it.
        id: the concept of an accepted term, which may be a `new_id`. With "" the term has no
            concept, and never gets an id. None leaves each mention to the linker.
        """
        marked = checked_term(self._model, new_text or text, new_label or label, id, choice)
        self._decisions.add("term", *term_entry(Term(text, label), marked, choice), request_id)
        self._sync()

    def import_terms(self, terms: Paths, *, encoding: str | None = None) -> int:
        """Take the yes and no of a table such as new_terms.xlsx. Return how many are new."""
        known = set(self.terms())
        new = [term for term in read_marked_terms(terms, encoding) if term not in known]
        for label in {term.label for term in new}:
            check_label(self._model, label)
        self._decisions.add_terms(new)
        self._sync()
        return len(new)

    def terms(self) -> list[Term]:
        """The accepted and the rejected terms."""
        return self._decisions.terms()

    def next_sentence(self) -> Sentence | None:
        """The most useful sentence to correct, or None if none is left."""
        if self._sentence_queue is None:
            _ = self.term_questions
            self._sentence_queue = SentenceQueue(self._model.tagger, self._pool)
        return self._sentence_queue.best(self._decisions.latest("sentence"))

    def sentences(self) -> Sequence[Sentence]:
        """The sentences that may be corrected, in random order. The check's are not among them."""
        return self._pool

    def correct_sentence(
        self,
        sentence: Sentence,
        entities: Iterable[Entity] | None,
        *,
        request_id: str | None = None,
    ) -> None:
        """Give all the entities in a sentence, or None to skip it."""
        given = None if entities is None else checked_entities(self._model, sentence.text, entities)
        value = sentence.passage.is_tokenised, given
        self._decisions.add("sentence", sentence.text, value, request_id)

    def next_to_check(self) -> int | None:
        """The position in `sample` of the next sentence to judge. Skipping would bias the check."""
        judged = self._decisions.checked()
        return next((at for at in range(len(self.sample)) if at not in judged), None)

    def judge(
        self, position: int, entities: Iterable[Entity], *, request_id: str | None = None
    ) -> None:
        """Give all the entities in a sentence of `sample`."""
        if not 0 <= position < len(self.sample):
            raise InputError(f"The check has no sentence {position}.", "Use next_to_check.")
        given = checked_entities(self._model, self.sample[position].text, entities)
        self._decisions.add("check", str(position), given, request_id)
        self._sync()

    def undo(self, kind: Kind, *, request_id: str | None = None) -> bool:
        """Take back the last decision of a kind. Return whether there was one."""
        is_undone = self._decisions.undo(kind, request_id)
        self._sync()
        return is_undone

    def decisions(self, query: str = "", kind: Kind | None = None) -> list[Decision]:
        """The decisions that stand and have the query's words, from the first to the last."""
        found = standing_decisions(self._decisions, self.sample)
        return [one for one in found if kind in (None, one.kind) and one.matches(query)]

    def decision(self, number: int) -> Decision:
        """The decision with this number."""
        found = standing_decisions(self._decisions, self.sample)
        if decision := next((one for one in found if one.number == number), None):
            return decision
        raise InputError(f"There is no decision {number}.", "It may have been withdrawn.")

    def question_of(self, decision: Decision) -> TermQuestion:
        """A decision on a term as a question again, with the term's places in the sample."""
        text, label, ruler = decision.text, decision.label, self._model.ruler
        hits = ruler.matcher.terms_matching(text) if ruler is not None else ()
        is_listed = any(term.label == label for term in hits)
        concept = decision.id if decision.choice == "accept" or is_listed else ""
        source = "list" if is_listed else "model"
        return TermQuestion(text, label, concept, source, places_of(text, self._pool))

    def change(
        self, number: int, *, request_id: str | None = None, **changes: Unpack[Changes]
    ) -> None:
        """Change a term's `choice`, `text`, `label` or `id`, or a sentence's `entities`.

        All other decisions stay as they are.
        """
        if self._decisions.has_key(request_id):
            return
        old = self.decision(number)
        if others := changes.keys() - set(CHANGEABLE[old.kind]):
            remedy = f"Give any of: {', '.join(CHANGEABLE[old.kind])}."
            raise InputError(f"Decision {number} has no {min(others)!r} to change.", remedy)
        if old.is_hashed:
            raise InputError("Only a digest of this term is known.", "Withdraw the decision.")
        new = replace(old, **changes)
        if old.sentence is None:
            self._change_term(new, request_id)
        elif old.kind == "check":
            self.judge(int(old.subject), new.entities, request_id=request_id)
        else:
            choice = changes.get("choice", "accept" if "entities" in changes else old.choice)
            if choice not in ("accept", "skip"):
                raise InputError("This is no decision on a sentence.", "Accept or skip it.")
            entities = new.entities if choice == "accept" else None
            self.correct_sentence(old.sentence, entities, request_id=request_id)

    def withdraw(self, number: int, *, request_id: str | None = None) -> None:
        """Take back one decision, whenever it was made. Its term or sentence is asked again."""
        if not self._decisions.has_key(request_id):
            decision = self.decision(number)
            self._decisions.add(decision.kind, decision.subject, WITHDRAWN, request_id)
            self._sync()

    def check(self) -> Check:
        """Score the pipeline, its list and earlier models on the judged sentences."""
        tagger, ruler, judged = self._model.tagger, self._model.ruler, self._decisions.checked()
        tagger.prepare(self.sample[at].passage for at in judged)

        def scores(tagged: Any) -> Scores:
            found = score((self.sample[at], tagged(at), right) for at, right in judged.items())
            return found if self.has_concepts else found._replace(ids=None)

        model = scores(lambda at: tagger.entities(self.sample[at]))
        listed = scores(lambda at: tagger.listed(self.sample[at])) if ruler else None
        earlier = {
            (one.id, one.time): scores(one.entities.__getitem__)
            for one in self._decisions.snapshots()
            if any(one.entities[at] != tagger.entities(self.sample[at]) for at in judged)
        }
        needed = more_to_judge(model, len(judged))
        return Check(len(judged), len(self.sample), model, listed, earlier, *needed)

    def previous_model(self) -> int | None:
        """The number of the last model that was reviewed before this one, if there is one."""
        return self._decisions.last_snapshot_before(self._model.digest)

    def differences(self, earlier: int) -> list[Difference]:
        """The judged sentences in which the earlier model with this number differs."""
        snapshots = [one.entities for one in self._decisions.snapshots() if one.id == earlier]
        return [
            Difference(self.sample[at].text, entities[at], current, right)
            for entities in snapshots
            for at, right in self._decisions.checked().items()
            if (current := self.entities(self.sample[at])) != entities[at]
        ]

    def retrain(self, *, seed: int = 0, cancel: Event | None = None) -> bool:
        """Update the model from the terms and the corrected sentences, and save it.

        Returns False, with the model as it was, if another thread sets `cancel` in time.
        """
        corrected = list(self._decisions.sentences())
        if not corrected and not self.terms():
            raise InputError("There are no decisions to learn from.", "Review the pipeline first.")
        with locked(self.folder):
            self._sync()
            model, is_saved = self._model, False
            try:
                find = model.finder_of(model.reviewed)
                update_model(model.tagger, self._pool, find, corrected, seed, cancel)
                if not (cancel and cancel.is_set()):
                    with model.editing():
                        model.save_weights()
                    is_saved = True
            finally:
                with model.editing():  # weights that were not saved may be half trained
                    self._use(model if is_saved else SavedModel(self.folder))
        self._sync()
        return is_saved

    def export(self, kind: Kind, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the terms as a table, or the corrected or the judged sentences as JSONL."""
        path, suffixes = Path(path), TABLE_SUFFIXES if kind == "term" else [".jsonl"]
        with reserved(path, suffixes, overwrite, [*self._inputs, self.path]), staged(path) as draft:
            if kind == "term":
                exports.write_terms(draft, self.terms())
            elif kind == "check":
                judged = self._decisions.checked()
                exports.write_check(draft, self.sample, judged, has_ids=self.has_concepts)
            else:
                exports.write_sentences(draft, self._decisions.sentences())

    def _sync(self) -> None:
        """Bring the saved pipeline up to date with the log, which other processes add to too."""
        # Tagging is slow, so it comes before the lock, which other processes wait for.
        self._model.tagger.prepare(self.sample[at].passage for at in self._decisions.checked())
        with self._model.editing():
            if self._model.is_outdated:
                self._use(SavedModel(self.folder))
            if self._model.set_terms(self.terms()):
                self._sentence_queue = None
            check = self.check()
            self._model.set_check(figures.as_meta(check) if check.judged else None)

    def _use(self, model: SavedModel) -> None:
        self._model, self._sentence_queue = model, None
        vars(self).pop("term_questions", None)

    def _change_term(self, new: Decision, request_id: str | None) -> None:
        cases = (term.case for term in self.terms() if term[:2] == (new.text, new.label))
        marked = checked_term(self._model, new.text, new.label, new.id, new.choice)
        marked = marked._replace(case=next(cases, ""))
        subject, value = term_entry(Term(*new.asked), marked, new.choice)
        with self._decisions.transaction():
            if subject != new.subject:
                self._decisions.add("term", new.subject, WITHDRAWN)
            self._decisions.add("term", subject, value, request_id)
        self._sync()


@takes_options("seed", "encoding")
def retrain(
    model: PathLike,
    corpus: Paths = (),
    *,
    terms: Paths = (),
    decisions: PathLike | None = None,
    options: Options,
) -> Language:
    """Update a saved pipeline from its review's decisions, and return it.

    `terms` are tables marked yes and no, which are added to the decisions first.
    """
    beside = _pipeline_folder(model).resolve().parent.glob("*.decisions")
    if not as_paths(terms) and not any(map(Path.exists, as_paths(decisions) or beside)):
        remedy = "Run spacy-pu review first, or give a marked table with --terms."
        raise InputError("There are no decisions to learn from.", remedy, Path(decisions or model))
    with ModelReview(model, corpus, decisions=decisions, encoding=options.encoding) as review:
        if as_paths(terms):
            review.import_terms(terms, encoding=options.encoding)
        review.retrain(seed=options.seed)
        return review.nlp


def _pipeline_folder(model: PathLike) -> Path:
    if not ((folder := Path(model)) / "meta.json").is_file():
        remedy = "Give one that spacy-pu train wrote."
        raise InputError("This is no pipeline folder.", remedy, folder)
    return folder


def _stored_sample(folder: Path) -> Path:
    if not (path := folder / model_files.SAMPLE).is_file():
        raise InputError("This pipeline has no sample of its text.", "Give a corpus.", folder)
    return path
