"""pu_ner: an entity recogniser that learns from positive and unlabelled tokens."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, Self

import numpy
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.util import logger
from thinc.api import Model
from thinc.types import Floats2d

from spacy_pu.errors import InputError, warn
from spacy_pu.migrations import migrate_tagger
from spacy_pu.models.classifier import initial_bias
from spacy_pu.models.decoding import USUAL_THRESHOLD
from spacy_pu.models.docs import doc_rows
from spacy_pu.models.listeners import check_listener_input
from spacy_pu.pipeline.abbreviations import tag_abbreviations
from spacy_pu.pipeline.decoding import decode_docs
from spacy_pu.pipeline.entities import (
    Scored,
    add_entities,
    mark_rest_outside,
    ruler_group,
)
from spacy_pu.pipeline.negatives import rejected_places
from spacy_pu.pipeline.proposals import PROPOSALS, Proposals
from spacy_pu.pipeline.saved import FORMAT_VERSION, reading_saved, upgraded
from spacy_pu.pipeline.targets import (
    aligned_targets,
    collect_tokens,
    denied_classes,
    visible_tokens,
)
from spacy_pu.risks.base import Risk, TokenBatch, exclusion_loss, sigmoid, softmax
from spacy_pu.scale.shards import in_shards
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.features import tok2vec_features
from spacy_pu.teacher.priors import check_priors, choose_priors
from spacy_pu.teacher.record import TeacherRecord

ExistingEnts = Literal["keep", "extend", "overwrite"]

# Until it learns otherwise, the model reads a run of one label as one entity.
_INITIAL_CONTINUE_LOGIT = 1.0
GUESSED_PRIORS = 0.1
_WORDS_FOR_PRIORS = 80_000
_BATCH_TOKENS = 20_000


class PuNer(TrainablePipe):
    """Sets `doc.ents`, with each entity's score in `span._.pu_score`.

    The score is the mean probability of the label over the entity's tokens. It is lowered behind a
    ruler whose list has most of the names. In training, a span of `doc.spans["incorrect_spans"]` is
    no entity of its label, and if that group's `attrs["complete"]` is true, the Doc has no others.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        model: Model,
        risk: Risk,
        priors: dict[str, float] | None,
        threshold: float,
        existing_ents: ExistingEnts,
        abbreviations: bool,
        boundary_weight: float,
        scorer: Callable | None,
    ) -> None:
        check_priors(priors or {})
        self.vocab = nlp.vocab
        self.model = model
        self.name = name
        self.risk = risk
        self.scorer = scorer
        self.boundary_weight = boundary_weight
        self.existing_ents = existing_ents
        self.cfg: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "labels": [],
            "priors": dict(priors or {}),
            "outside_logit_offset": 0.0,
            "abbreviations": abbreviations,
            "configured_abbreviations": abbreviations,
            "configured_threshold": threshold,
        }
        self.threshold = threshold
        self._steps = 0
        self._given_priors = dict(priors or {})

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels, in the order of the model's classes."""
        return tuple(self.cfg["labels"])

    @property
    def priors(self) -> dict[str, float]:
        """Each label's share of all tokens."""
        return dict(self.cfg["priors"])

    @property
    def label_data(self) -> dict[str, float]:
        """The labels with their priors, as `spacy init labels` writes and `initialize` takes."""
        return self.priors

    @property
    def threshold(self) -> float:
        """The lowest score that an entity may have. It can be set at any time, and is saved."""
        return self.cfg["threshold"]

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 0 < value <= 1:
            raise InputError(f"The threshold is {value}.", "Give a value above 0, up to 1.")
        self.cfg["threshold"] = float(value)

    def add_label(self, label: str) -> int:
        """Add a label before initialising. Return 1 if it is new, and otherwise 0."""
        if label in self.labels:
            return 0
        if self._is_initialized:
            raise InputError(f"pu_ner cannot add {label!r} once initialised.", "Add it before.")
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label)
        return 1

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | Mapping[str, float] | None = None,
    ) -> None:
        """Set the labels and their priors, and make the model's weights.

        A prior comes from the `priors` setting, from `labels` if that is `label_data`, from the
        teacher that labelled the examples, or else from an estimate on the examples.
        """
        validate_get_examples(get_examples, "PuNer.initialize")
        docs = [example.reference for example in get_examples()]
        record = TeacherRecord.from_docs(docs)
        priors = {**record.priors, **(labels if isinstance(labels, Mapping) else {})}
        found = {entity.label_ for doc in docs for entity in doc.ents}
        for label in [*(labels or ()), *sorted({*found, *priors})]:
            self.add_label(label)
        if self.labels:
            check_priors(self._given_priors, self.labels)
        priors |= self._given_priors
        if self.labels and not found and priors.keys() < set(self.labels):
            warn(f"With no entities to estimate from, the priors sum to {GUESSED_PRIORS}.")
            priors = dict.fromkeys(self.labels, GUESSED_PRIORS / len(self.labels)) | priors
        elif not self.labels or priors.keys() < set(self.labels):
            priors = self._estimate_priors(docs, priors, nlp)
        self.cfg |= record.logit_offsets
        self.start_from({label: priors[label] for label in self.labels})

    def _estimate_priors(
        self, docs: list[Doc], given: Mapping[str, float], nlp: Language | None
    ) -> dict[str, float]:
        tokens, config = collect_tokens(docs, self.labels), TeacherConfig()
        tokens.check_matches()
        tokens = tokens.sample(_WORDS_FOR_PRIORS, config)
        tok2vec = self.model.get_ref("tok2vec").initialize(X=self._sample_docs())
        features = tok2vec_features(tok2vec, tokens, nlp, config)
        chosen = choose_priors(features, tokens, given, config)
        logger.info("Priors of %s: %s", self.name, chosen)
        return {label: prior.share for label, prior in chosen.items()}

    def start_from(self, priors: Mapping[str, float]) -> None:
        """Set the labels and their priors, and start the model from predicting those priors."""
        self.cfg["labels"] = [self.vocab.strings[self.vocab.strings.add(name)] for name in priors]
        self.cfg["priors"] = dict(priors)
        bias = numpy.append(initial_bias(list(priors.values())), _INITIAL_CONTINUE_LOGIT)
        bias_row = self.model.ops.asarray2f(bias[None])  # type: ignore[arg-type]
        self.model.initialize(X=self._sample_docs(), Y=bias_row)
        self.model.get_ref("output").set_param("b", bias_row[0])

    def _sample_docs(self) -> list[Doc]:
        return [Doc(self.vocab, words=["A", "sample"])]

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Tag a stream of Docs. Batches are bounded in tokens too, to bound memory."""
        least = _BATCH_TOKENS // batch_size
        for docs in in_shards(stream, _BATCH_TOKENS, lambda doc: max(len(doc), least)):
            yield from super().pipe(docs, batch_size=len(docs))

    def predict(self, docs: Iterable[Doc]) -> Floats2d:
        """Return the logits, with a row for each token of the Docs."""
        docs = list(docs)
        if not self._is_initialized:
            cause = f"{self.name} has not been trained."
            raise InputError(cause, "Call nlp.initialize(get_examples), then nlp.update.")
        check_listener_input(self.model, docs, self.name)
        return self.model.predict(docs)

    def set_annotations(self, docs: Iterable[Doc], scores: Floats2d) -> None:
        """Decode the logits into entities, and mark the other tokens O."""
        docs, logits = list(docs), self.model.ops.to_numpy(scores)
        own = softmax(logits[:, :-1])[:, 1:]
        parts = zip(docs, self._decode(docs, logits), doc_rows(docs), strict=True)
        for doc, scored, rows in parts:
            if denied := rejected_places(doc):
                scored = [
                    s for s in scored if (s[0].start_char, s[0].end_char, s[0].label_) not in denied
                ]
            if scored:
                add_entities(doc, scored, overwrite=self.existing_ents != "keep")
            if self.cfg["abbreviations"]:
                tag_abbreviations(doc)
            mark_rest_outside(doc)
            PROPOSALS[doc] = self._proposals(own[rows])

    def _proposals(self, probabilities: numpy.ndarray) -> Proposals:
        """What a term_linker may add to. A threshold above the usual one binds that too."""
        least = self.threshold if self.threshold > USUAL_THRESHOLD else 0.0
        may_replace, wants_more = self.existing_ents != "keep", self.threshold < USUAL_THRESHOLD
        return Proposals(self.labels, probabilities, least, may_replace, wants_more)

    def _decode(self, docs: list[Doc], logits: numpy.ndarray) -> Iterator[list[Scored]]:
        """Yield each Doc's entities. Those behind a ruler get the teacher's corrections."""
        start = 0
        for is_ruled, group in groupby(docs, lambda doc: ruler_group(doc) is not None):
            end = start + sum(map(len, batch := list(group)))
            shifted, doubt = logits[start:end].copy(), 0.0
            if is_ruled:
                shifted[:, 0] += self.cfg["outside_logit_offset"]
                doubt = self.cfg.get("span_logit_offset", 0.0)
            extend = self.existing_ents == "extend"
            yield from decode_docs(
                batch, shifted, self.labels, self.threshold, doubt, extend=extend
            )
            start = end

    def get_loss(self, examples: Iterable[Example], scores: Floats2d) -> tuple[float, Floats2d]:
        """The risk of the whole batch. It does not decompose, so gradients must not accumulate."""
        examples, xp = list(examples), self.model.ops.xp
        rows = numpy.flatnonzero(visible_tokens(example.predicted for example in examples))
        classes, missing, continues = (c[rows] for c in aligned_targets(examples, self.labels))
        gradient = xp.zeros_like(scores)
        if not len(rows):
            return 0.0, gradient
        logits = scores[xp.asarray(rows)]
        priors = [self.cfg["priors"][label] for label in self.labels]
        batch = TokenBatch(
            xp.asarray(classes), priors, step=self._steps, missing=xp.asarray(missing)
        )
        self._steps += 1
        loss, d_classes = self.risk(logits[:, :-1], batch)
        denied = denied_classes(examples, self.labels)[rows] & (classes == 0)[:, None]
        if denied.any():
            known_negatives = exclusion_loss(logits[:, :-1], xp.asarray(denied))
            loss, d_classes = loss + known_negatives.value, d_classes + known_negatives.gradient

        weights = xp.asarray((continues >= 0) * self.boundary_weight / len(rows))
        continues, boundary = xp.asarray(continues), logits[:, -1]
        loss += float((weights * (xp.logaddexp(0, boundary) - continues * boundary)).sum())
        d_boundary = weights * (sigmoid(boundary) - continues)
        gradient[xp.asarray(rows)] = xp.concatenate([d_classes, d_boundary[:, None]], axis=1)
        return loss, gradient

    def from_disk(self, path: Any, *, exclude: Iterable[str] = ()) -> Self:
        """Load the pipe from a folder."""
        configured, tok2vec = dict(self.cfg), self.model.get_ref("tok2vec")
        window = tok2vec.attrs.get("window")
        for part in ("vocab", "cfg", "model"):
            with reading_saved(Path(path, part)):
                super().from_disk(path, exclude={"vocab", "cfg", "model"} - {part} | {*exclude})
        if window:  # the config's, which Thinc has replaced by the saved one
            tok2vec.attrs["window"] = window
        return self._after_loading(configured)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load the pipe from the result of `to_bytes`."""
        configured = dict(self.cfg)
        super().from_bytes(bytes_data, exclude=exclude)
        return self._after_loading(configured)

    def _after_loading(self, configured: Mapping[str, Any]) -> Self:
        self.cfg = upgraded(self.cfg, "pu_ner", migrate_tagger)
        # A config that has changed since saving, as through spacy.load(config=...), wins.
        for name in ("threshold", "abbreviations"):
            key = f"configured_{name}"
            if not math.isclose(configured[key], self.cfg[key]):
                self.cfg[name] = self.cfg[key] = configured[key]
        return self

    @property
    def _is_initialized(self) -> bool:
        return bool(self.model.get_ref("output").has_param("W"))


def find_pu_ner(nlp: Language) -> PuNer:
    """Return the pipeline's one pu_ner."""
    taggers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, PuNer)]
    if len(taggers) != 1:
        cause = f"This pipeline has {len(taggers)} pu_ner components."
        raise InputError(cause, "Give a pipeline with one, such as spacy-pu train writes.")
    return taggers[0]
