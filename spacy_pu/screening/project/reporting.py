"""The PRISMA counts, the reviewers' agreement, and a methods paragraph, all from the log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from spacy_pu.about import __version__
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.pages import count
from spacy_pu.screening.prisma import FullTextCounts, flow_diagram
from spacy_pu.screening.project.deciding import DecidingMixin
from spacy_pu.screening.project.progress import percent, stopping
from spacy_pu.screening.project.results import Agreement, Conflict, Prisma, SearchTest
from spacy_pu.screening.project.sources import SourcesMixin
from spacy_pu.screening.project.state import State, as_decision
from spacy_pu.screening.project.store import Entry
from spacy_pu.screening.stopping import RULES

_DESCRIBED_RANKER = "spacy_pu.fused_ranker.v2"
_ON_WORDS = (
    "a linear support vector machine on TF-IDF features, and ridge regression and a kernel density "
    "estimate on their latent topics"
)


class ReportingMixin(SourcesMixin, DecidingMixin):
    """The methods of a Review that sum up all reviewers' work."""

    def prisma(self) -> Prisma:
        """Return the counts for a PRISMA 2020 flow diagram, from all reviewers' decisions."""
        with self._project.reading() as state:
            return _prisma(state, [(s.name, s.records) for s in self.sources() if s.search])

    def prisma_diagram(self, path: PathLike | None = None, *, overwrite: bool = False) -> str:
        """Return the PRISMA 2020 flow diagram as SVG, and write it to `path` if that is given."""
        svg = flow_diagram(self.prisma(), self.full_text_counts())
        if path is not None:
            with reserved(path, [".svg"], overwrite, [self.path]), staged(Path(path)) as draft:
                draft.write_text(svg, encoding="utf-8")
        return svg

    def full_text_counts(self) -> FullTextCounts:
        """Return the diagram's counts for the full-text stage."""
        return FullTextCounts.from_json(self.full_text)

    def set_full_text_counts(self, **counts: Any) -> None:
        """Set `unretrieved`, `excluded`, `studies` and `reports`. Any left out become blank."""
        self.configure(full_text=FullTextCounts(**counts).to_json(self.prisma()))

    def methods(self) -> str:
        """Return a paragraph for a methods section."""
        with self._project.reading() as state:
            if not (counts := self.prisma()).identified:
                return "No searches have been added yet."
            opening = *_searches(counts, state), *_screening(state, self.agreement())
            return " ".join([*opening, *_stopping(counts, state), *_outcome(counts)])

    def reviewers(self) -> list[str]:
        """List the reviewers who have made a decision."""
        with self._project.reading() as state:
            return state.reviewers()

    def agreement(self) -> list[Agreement]:
        """Return the agreement of each pair of reviewers who decided the same records."""
        with self._project.reading() as state:
            choices = {name: state.choices(name) for name in state.reviewers()}
        found = []
        for (first, ours), (second, theirs) in combinations(choices.items(), 2):
            if pairs := [(choice, theirs[p]) for p, choice in ours.items() if p in theirs]:
                agreed = sum(one == other for one, other in pairs)
                found.append(Agreement(first, second, len(pairs), agreed, _cohen_kappa(pairs)))
        return found

    def conflicts(self) -> list[Conflict]:
        """List the publications on which reviewers differ, resolved or not, with each decision."""
        with self._project.reading() as state:
            found = []
            for publication, entries in _disagreements(state).items():
                record = self._project.record(state, state.members(publication), self.reviewer)
                entry = state.resolutions.get(publication)
                resolution = as_decision(entry) if entry else None
                found.append(Conflict(record, list(map(as_decision, entries)), resolution))
            return found


def _prisma(state: State, sources: list[tuple[str, int]]) -> Prisma:
    identified, publications = sum(n for _, n in sources), state.search_sizes.total()
    choices = {p: choice for p, choice in state.joint_choices().items() if state.search_of[p]}
    counts: Counter[str] = Counter(choices.values())
    reasons: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for publication in sorted(p for p, choice in choices.items() if choice == "exclude"):
        reason = next((e.reason for e in state.deciding_entries(publication) if e.reason), "")
        reasons[spellings.setdefault(reason.lower(), reason)] += 1
    unread = {search for p, search in state.search_of.items() if search and p not in choices}
    return Prisma(
        sources=sources,
        identified=identified,
        duplicates=identified - publications,
        not_screened=publications - len(choices),
        stopped=bool(counts) and unread <= _passed_tests(state).keys(),
        screened=len(choices),
        excluded=counts["exclude"],
        reasons=reasons.most_common(),
        awaiting=counts["maybe"] + counts["conflict"],
        included=counts["include"],
        other_methods=sum(not state.search_of[seed] for seed in state.seeds),
    )


def _cohen_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """Return None where it is undefined, at which scikit-learn's would warn."""
    ours, theirs = (Counter(choices) for choices in zip(*pairs, strict=True))
    by_chance, size = sum(ours[choice] * theirs[choice] for choice in ours), len(pairs)
    agreed = sum(one == other for one, other in pairs)
    return (agreed * size - by_chance) / (size**2 - by_chance) if by_chance < size**2 else None


def _disagreements(state: State) -> dict[int, list[Entry]]:
    """Every reviewer's decision on each publication on which they differ, resolved or not."""
    found = {}
    for publication in sorted(set().union(*state.decisions.values()) - state.seeds):
        entries = state.own_entries(publication)
        if len({entry.value for entry in entries}) > 1:
            found[publication] = entries
    return found


def _passed_tests(state: State) -> dict[int, SearchTest]:
    """For each search, the test of a reviewer who may stop. Together they have found no less."""
    tests = (test for name in state.reviewers() for test in stopping(state, name).searches)
    return {test.search: test for test in tests if test.may_stop}


def _searches(counts: Prisma, state: State) -> Iterator[str]:
    sources = "; ".join(f"{number:,} in {name}" for name, number in counts.sources)
    yield f"The searches identified {count(counts.identified, 'record')} ({sources})."
    yield (
        f"After spacy-pu {__version__} had removed {count(counts.duplicates, 'duplicate')}, "
        f"{counts.identified - counts.duplicates:,} remained."
    )
    if later := sum(state.search_sizes.values()) - state.search_sizes[min(state.search_sizes)]:
        yield f"Of these, {later:,} were added after screening had begun."


def _screening(state: State, agreement: list[Agreement]) -> Iterator[str]:
    stacks = [stack for own in state.decisions.values() for stack in own.values()]
    if not stacks:
        yield "Screening has not begun."
        return
    days = sorted({e.time[:10] for stack in stacks for e in stack if e.action == "decide"})
    when = f" from {days[0]} to {days[-1]}" if days[1:] else f" on {days[0]}" if days else ""
    reviewers = count(len(state.reviewers()), "reviewer")
    yield f"Titles and abstracts were screened by {reviewers}{when}."
    if imported := sum(stack[0].action == "import" for stack in stacks):
        yield f"Of the decisions, {imported:,} were imported from earlier screening."
    if state.rankers:
        yield _ranking(state)
    for pair in agreement:
        kappa = "" if pair.kappa is None else f"; Cohen's kappa {pair.kappa:.2f}"
        yield (
            f"{pair.first} and {pair.second} both screened {count(pair.both_decided, 'record')}, "
            f"and agreed on {pair.agreed:,} ({pair.agreed / pair.both_decided:.1%}{kappa})."
        )
    if differing := _disagreements(state):
        resolved = len(differing.keys() & state.resolutions.keys())
        yield f"Of {count(len(differing), 'conflict')}, {resolved:,} had been resolved."


def _ranking(state: State) -> str:
    models = []
    for ranker in dict.fromkeys(ranker for ranker, _ in state.rankers):
        bases = {basis for used, basis in state.rankers if used == ranker}
        model, joined = f"the ranker {ranker}", ", using"
        if ranker == _DESCRIBED_RANKER:
            model, joined = _ON_WORDS, ", combined with a kernel density estimate on"
        if encoders := sorted(bases - {"words"}):
            when = ", once these were computed" if "words" in bases else ""
            model += f"{joined} {_listed(encoders)} embeddings{when}"
        models.append(model)
    model = ", and later with ".join(models)
    given = [f"{count(len(state.seeds), 'record')} known to be relevant"] if state.seeds else []
    given += ["the written review question"] if state.settings["question"] else []
    start = f"started from {_listed(given)}, and " if given else ""
    return (
        f"Records were prioritised by active learning, with {model}. "
        f"The model {start}was refitted on each reviewer's own decisions as screening went on."
    )


def _stopping(counts: Prisma, state: State) -> Iterator[str]:
    if not counts.not_screened:
        yield "Every record was screened."
    elif not counts.stopped:
        left = count(counts.not_screened, "record")
        yield f"Screening is incomplete: the stopping rule has not been met, with {left} unread."
    else:
        recall, confidence = (float(state.settings[name]) for name in ("recall", "confidence"))
        p_value = max(test.p_value or 0 for test in _passed_tests(state).values())
        shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
        each = ", applied to each search separately," if len(state.search_sizes) > 1 else ""
        rule = RULES[state.settings["stopping_rule"]].name + each
        yield (
            f"Screening was stopped after {rule} had rejected a recall below "
            f"{percent(recall)} with {percent(confidence)} confidence ({shown}), which left "
            f"{count(counts.not_screened, 'record')} unscreened."
        )


def _outcome(counts: Prisma) -> Iterator[str]:
    parts = [f"{counts.excluded:,} excluded", f"{counts.included:,} kept for full-text review"]
    parts += [f"{counts.awaiting:,} awaiting a decision"] if counts.awaiting else []
    yield f"Screening covered {count(counts.screened, 'record')}, with {_listed(parts)}."
    if counts.other_methods:
        missed = count(counts.other_methods, "record")
        yield f"The searches had missed {missed} known to be relevant."


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
