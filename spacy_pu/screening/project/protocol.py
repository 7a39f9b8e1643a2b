"""A team's protocol and the review's other settings, and its pilot."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy

from spacy_pu.errors import InputError
from spacy_pu.screening.project.ordering import review_ranker
from spacy_pu.screening.project.project import ReviewBase
from spacy_pu.screening.project.reading import random_keys
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.stopping import check_rule

_MIN_SHARE, _MAX_SHARE = 0.5, 0.999
_MAX_STARS = 2

Phrases = str | Iterable[str]


@dataclass(frozen=True)
class Protocol:
    """What a team has agreed on. `Review.configure` says what each field means."""

    question: str
    criteria: str
    exclusion_criteria: str
    reasons: list[str]
    include_words: list[str]
    exclude_words: list[str]
    votes: int
    share_work: bool
    pilot: int


class ProtocolMixin(ReviewBase):
    """The methods of a Review that read and change what holds for every reviewer."""

    def configure(
        self,
        *,
        question: str | None = None,
        criteria: str | None = None,
        exclusion_criteria: str | None = None,
        reasons: Phrases | None = None,
        include_words: Phrases | None = None,
        exclude_words: Phrases | None = None,
        votes: int | None = None,
        share_work: bool | None = None,
        recall: float | None = None,
        confidence: float | None = None,
        stopping_rule: str | None = None,
        ranker: str | None = None,
    ) -> None:
        """Change the settings that are given, for every reviewer. Each change is logged.

        criteria, exclusion_criteria: texts that stay in view while you screen. The ranker reads the
            first with the question.
        reasons: the list of reasons for exclusion. One that a reviewer types is added at its end.
        include_words, exclude_words: words or phrases to highlight. A star stands for any ending.
        votes: 1 or 2, the number that decide a record or a report.
        share_work: with one vote, offer nobody a record that another reviewer has decided.
        recall, confidence: the stopping test's target.
        stopping_rule: biased-urn or hypergeometric.
        ranker: a ranker's short or registered name.
        """
        given = {"question": question, "criteria": criteria}
        given |= {"exclusion_criteria": exclusion_criteria, "reasons": _lines(reasons, "\n")}
        given |= {"include_words": _words(include_words), "exclude_words": _words(exclude_words)}
        if votes not in (None, 1, 2):
            raise InputError(f"A record cannot need {votes!r} votes.", "Give 1 or 2.")
        given["votes"] = None if votes is None else str(int(votes))
        given["share_work"] = None if share_work is None else "yes" if share_work else "no"
        for name, share in (("recall", recall), ("confidence", confidence)):
            if share is not None and not _MIN_SHARE <= share <= _MAX_SHARE + 1e-9:
                cause = f"A {name} of {100 * share:g}% is out of range."
                raise InputError(cause, f"Give {_MIN_SHARE} (50%) to {_MAX_SHARE} (99.9%).")
            given[name] = None if share is None else str(round(share, 6))
        if stopping_rule is not None:
            check_rule(stopping_rule)
        if ranker is not None:
            review_ranker(ranker)
        given |= {"stopping_rule": stopping_rule, "ranker": ranker}
        with self._project.writing() as state:
            present = state.settings | {"reasons": "\n".join(state.reasons)}
            for name, value in given.items():
                if value is not None and present[name] != value.strip():
                    self._project.append(Entry(self.reviewer, name, value=value.strip()))

    def protocol(self) -> Protocol:
        """Return the team's protocol."""
        with self._project.reading() as state:
            settings = state.settings
            return Protocol(
                settings["question"],
                settings["criteria"],
                settings["exclusion_criteria"],
                state.reasons,
                settings["include_words"].splitlines(),
                settings["exclude_words"].splitlines(),
                state.votes_needed,
                settings["share_work"] == "yes",
                len(state.pilot),
            )

    def start_pilot(self, size: int) -> None:
        """Draw unread records at random, which every reviewer is then offered first.

        A second call draws more.
        """
        with self._project.writing() as state:
            taken = state.dealt_with().union(state.pilot)
            unread = [p for p, search in state.search_of.items() if search and p not in taken]
            if not 0 < size <= len(unread):
                cause = f"A pilot of {size:,} cannot be drawn from {len(unread):,} unread records."
                raise InputError(cause, "Add your exports first, or give another size.")
            fingerprints = state.records["fingerprint"][state.records["id"].searchsorted(unread)]
            keys = random_keys(fingerprints, f"pilot {state.settings['sample_seed']}")
            drawn = (unread[at] for at in numpy.argsort(keys, kind="stable")[:size])
            self._project.append(*(Entry(self.reviewer, "pilot", record) for record in drawn))

    def reasons(self) -> list[str]:
        """The team's reasons for exclusion. Their order changes only if you configure it."""
        with self._project.reading() as state:
            return state.reasons

    @property
    def question(self) -> str:
        """The written review question, or an empty string."""
        return self._project.state().settings["question"]

    @property
    def ranker(self) -> str:
        """The name of the ranker that orders the records."""
        return self._project.state().settings["ranker"]


def _lines(phrases: Phrases | None, separators: str) -> str | None:
    """Return the phrases one on each line, without repeats."""
    if phrases is None:
        return None
    parts = re.split(f"[{separators}]", phrases) if isinstance(phrases, str) else phrases
    unique: dict[str, str] = {}
    for phrase in filter(None, (" ".join(part.split()) for part in parts)):
        unique.setdefault(phrase.lower(), phrase)
    return "\n".join(unique.values())


def _words(phrases: Phrases | None) -> str | None:
    if (lines := _lines(phrases, "\n,;")) is None:
        return None
    words = [line.strip('"“” -') for line in lines.splitlines()]
    for word in words:
        if not re.search(r"\w", word) or any(part.count("*") > _MAX_STARS for part in word.split()):
            remedy = "Give words or phrases, with a star for any ending, as in nest*."
            raise InputError(f"{word[:40]!r} cannot be highlighted.", remedy)
    return "\n".join(words)
