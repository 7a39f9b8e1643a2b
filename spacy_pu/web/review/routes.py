"""Which function answers each path of `review`, one request at a time."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from spacy_pu.errors import InputError
from spacy_pu.ner.review.figures import describe
from spacy_pu.ner.review.model_review import ModelReview
from spacy_pu.web.fields import Fields
from spacy_pu.web.job import Job
from spacy_pu.web.review import deciding, spans, updating
from spacy_pu.web.site import Download, Reply, Site, View

Step = Callable[[ModelReview, Fields], View | Reply | Download]

STEPS = [
    ("terms", "Terms"),
    ("sentences", "Sentences"),
    ("check", "Check"),
    ("try", "Try it"),
    ("model", "Retrain and export"),
]
PAGES: dict[str, Step] = {
    "": lambda review, fields: Reply(go="terms"),
    "terms": deciding.terms,
    "sentences": deciding.sentences,
    "check": deciding.check,
    "concepts": deciding.concepts,
    "compare": updating.compare,
    "model": updating.model,
}
ACTIONS: dict[str, Step] = {
    "decide-term": deciding.decide_term,
    "correct": deciding.correct,
    "judge": deciding.judge,
    "undo": deciding.undo,
    "import-terms": updating.import_terms,
    "export": updating.export,
}


class _Desk:
    """A review, which either a job or one request has at a time."""

    def __init__(self, review: ModelReview) -> None:
        self._review, self._lock, self._tried = review, threading.Lock(), ""
        self._job = Job("Reading a sample of the corpus", review.next_term)

    def show(self, step: Step, fields: Fields) -> View | Reply | Download:
        with self._lock:
            is_busy = self._job.is_running
            result = View("review/waiting.html") if is_busy else step(self._review, fields)
            if not isinstance(result, View):
                return result
            counts = {} if is_busy else {kind: self._review.count(kind) for kind in deciding.KINDS}
            shared = {"labels": self._review.labels, "has_concepts": self._review.has_concepts}
            return replace(
                result, values=shared | {"job": self._job, "counts": counts} | result.values
            )

    def act(self, step: Step, fields: Fields) -> View | Reply | Download:
        with self._lock:
            if self._job.is_running:
                raise InputError("The model is busy.", "Try again when the progress bar is full.")
            return step(self._review, fields)

    def retrain(self, review: ModelReview, fields: Fields) -> Reply:
        def work() -> None:
            review.retrain()
            review.next_term()

        self._job = Job("Retraining", work)
        return Reply()

    def try_text(self, review: ModelReview, fields: Fields) -> Reply:
        self._tried = updating.text_to_try(fields)
        return Reply()

    def tried(self, review: ModelReview, fields: Fields) -> View:
        return updating.tried(review, self._tried)


def make_site(review: ModelReview) -> Site:
    site, desk = Site(review.folder.resolve().name, STEPS), _Desk(review)
    site.templates.filters.update(pieces=spans.pieces, units=spans.units)
    site.templates.filters.update(share=lambda share: describe(share and share._asdict()))
    for path, step in {**PAGES, "try": desk.tried}.items():
        site.page(path, partial(desk.show, step))
    for path, step in {**ACTIONS, "retrain": desk.retrain, "try-text": desk.try_text}.items():
        site.action(path, partial(desk.act, step))
    return site
