"""The teacher's results other than its labels. They travel in the taught Docs, and only there."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from spacy.tokens import Doc

TEACHER_KEY = "spacy_pu.teacher"  # in user_data
_ON_FIRST_DOC_ONLY = ("distrusted", "labels", "risks", "seconds")


@dataclass(frozen=True)
class TeacherRecord:
    """What the student, the ruler and the report need from the teacher.

    outside_logit_offset: what to add to the logit of "no entity" where a ruler runs first.
    span_logit_offset: what to take from the logit of an entity's score there.
    annotated: the labels that the user's annotations have.
    encoder, dropped_share, seed, steps, batch_words: the student's run, as planned.
    distrusted: for each label, the terms whose matches were set aside, each with the reason.
    labels: for each label, the `prior` with its source, `held_out_terms` and `held_out_recall`.
    risks: the risk at each step of the last classifier.
    seconds: how much of the time budget the teacher used.
    """

    priors: dict[str, float] = field(default_factory=dict)
    outside_logit_offset: float = 0.0
    span_logit_offset: float = 0.0
    annotated: Sequence[str] = ()
    encoder: str | None = None
    dropped_share: float | None = None
    seed: int | None = None
    steps: int | None = None
    batch_words: int | None = None
    distrusted: dict[str, dict[str, str]] = field(default_factory=dict)
    labels: dict[str, dict[str, Any]] = field(default_factory=dict)
    risks: Sequence[float] = ()
    seconds: float = 0.0

    @classmethod
    def from_docs(cls, docs: Iterable[Doc]) -> Self:
        """Read the record, which is empty for untaught Docs. Of several teachers, the first counts.

        Their distrusted terms are joined.
        """
        values: dict[str, Any] = {}
        distrusted: dict[str, dict[str, str]] = {}
        for doc in docs:
            values = (stored := doc.user_data.get(TEACHER_KEY, {})) | values
            for label, forms in stored.get("distrusted", {}).items():
                distrusted[label] = forms | distrusted.get(label, {})
        return replace(cls(**values), distrusted=distrusted)

    def to_docs(self, docs: Sequence[Doc]) -> None:
        """Store the record in the Docs, so that any subset of them can be trained on."""
        whole = asdict(self)
        brief = {name: value for name, value in whole.items() if name not in _ON_FIRST_DOC_ONLY}
        for position, doc in enumerate(docs):
            doc.user_data[TEACHER_KEY] = brief if position else whole

    @property
    def logit_offsets(self) -> dict[str, float]:
        """The student's corrections, under their names in its cfg."""
        return {name: value for name, value in vars(self).items() if name.endswith("logit_offset")}

    @property
    def overrides(self) -> dict[str, Any]:
        """The settings with which student.cfg makes the planned run."""
        settings = {
            "components.pu_ner.model.tok2vec.name": self.encoder,
            "components.pu_ner.model.tok2vec.dropped_share": self.dropped_share,
            "system.seed": self.seed,
            "training.max_steps": self.steps,
        }
        return {name: value for name, value in settings.items() if value is not None}
