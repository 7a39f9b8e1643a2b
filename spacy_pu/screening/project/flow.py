"""The counts of a PRISMA 2020 flow diagram, from the state alone."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping

from spacy_pu.screening.project.results import MAIN_KINDS, Flow, Prisma, Studies, TypedCounts
from spacy_pu.screening.project.state import State
from spacy_pu.screening.project.verdict import supported_stop
from spacy_pu.screening.project.votes import AWAITING, CONFLICT, KEPT, NOT_RETRIEVED

KNOWN_BEFOREHAND = "Known to be relevant"
CARRIED_OVER = "Left open by the previous version"


def prisma(state: State) -> Prisma:
    """Count each record and each publication once, in one of the diagram's columns.

    A publication is on the left if any database or register gave it. In an update, what the
    previous version had finished with counts as a duplicate.
    """
    outcomes, previous = state.outcomes(), state.previous | state.included_before
    sources: dict[bool, Counter[tuple[str, str]]] = {True: Counter(), False: Counter()}
    is_main: dict[int, bool] = {}
    for publication, source in state.records[["publication", "source"]].tolist():
        if source >= state.first_new_source and not (file := state.files[source]).is_seeds:
            name, kind = file.description.name, file.description.kind
            sources[kind in MAIN_KINDS][name, kind] += 1
            is_main[publication] = is_main.get(publication) or kind in MAIN_KINDS
    for publication in sorted(outcomes.keys() - is_main.keys() - previous):
        is_main[publication] = was_found = bool(state.search_of[publication])
        sources[was_found][CARRIED_OVER if was_found else KNOWN_BEFOREHAND, ""] += 1
    columns = {
        side: [p for p, own in is_main.items() if own == side and p not in previous]
        for side in (True, False)
    }
    main, other = (_flow(state, sources[side], columns[side], outcomes) for side in (True, False))

    def included(publications: Iterable[int]) -> set[int]:
        kept = (p for p in publications if outcomes.get(p) in KEPT)
        return {p for p in kept if state.report_outcome(p) == "include"}

    old, new = included(state.previous) | state.included_before, included(is_main.keys() - previous)
    before, total = _studies(state, old), _studies(state, old | new)
    added = Studies(total[0] - before[0], len(new))
    typed = None if state.full_text.reviewers() else typed_counts(state.settings["full_text"])
    added = Studies(typed.studies, typed.reports) if typed else added
    typed_before = typed_counts(state.previous_counts)
    earlier = _sum(Studies(*before), Studies(*typed_before[2:]) if typed_before else Studies(0, 0))
    return Prisma(
        **vars(main),
        stopped=supported_stop(state, state.target) is not None,
        other=other,
        previous=earlier if state.first_new_source or state.included_before else None,
        new=added,
        total=_sum(earlier, added),
        typed=typed,
    )


def typed_counts(setting: str) -> TypedCounts | None:
    """Read the counts that a project holds as a setting, which may also be empty or free text."""
    try:
        return TypedCounts(**json.loads(setting))
    except (ValueError, TypeError):
        return TypedCounts(excluded=setting.splitlines()) if setting else None


def _flow(
    state: State,
    sources: Counter[tuple[str, str]],
    publications: list[int],
    outcomes: Mapping[int, str],
) -> Flow:
    screened = {p: outcomes[p] for p in sorted(publications) if p in outcomes}
    reports = {p: state.report_outcome(p) for p, outcome in screened.items() if outcome in KEPT}
    first, second = Counter(screened.values()), Counter(reports.values())
    names, kinds = Counter[str](), dict[str, dict[str, int]]()
    for (name, kind), number in sources.items():
        names[name] += number
        kinds.setdefault(kind, {})[name] = number
    return Flow(
        sources=list(names.items()),
        kinds=kinds,
        identified=sources.total(),
        duplicates=sources.total() - len(publications),
        not_screened=len(publications) - len(screened),
        screened=len(screened),
        excluded=first["exclude"],
        reasons=_tally(state.screening.reason(p) for p in screened if screened[p] == "exclude"),
        awaiting=first[AWAITING] + first[CONFLICT],
        included=len(reports),
        not_retrieved=second[NOT_RETRIEVED],
        not_assessed=second[None] + second[AWAITING] + second[CONFLICT],
        assessed=second["include"] + second["exclude"],
        reports_excluded=_tally(
            state.full_text.reason(p) for p in reports if reports[p] == "exclude"
        ),
        reports=second["include"],
    )


def _tally(reasons: Iterable[str]) -> list[tuple[str, int]]:
    spellings: dict[str, str] = {}
    return Counter(spellings.setdefault(reason.lower(), reason) for reason in reasons).most_common()


def _studies(state: State, reports: set[int]) -> tuple[int, int]:
    return len({state.studies.get(p, "").lower() or p for p in reports}), len(reports)


def _sum(one: Studies, other: Studies) -> Studies:
    pairs = zip(one, other, strict=True)
    return Studies(*(None if a is None or b is None else a + b for a, b in pairs))
