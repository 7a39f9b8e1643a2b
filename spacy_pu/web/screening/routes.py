"""Which function answers each path, and for which reviewer.

The reviewer's name travels in every link and form. So a tab always saves under the name that it
shows, even if another tab has another reviewer.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from spacy_pu.screening.project.review import Review
from spacy_pu.web.fields import Fields
from spacy_pu.web.screening import deciding, filters, finishing, reviewers, starting
from spacy_pu.web.site import Download, Reply, Site, View

Step = Callable[[Review, Fields], View | Reply | Download]

STEPS = [
    ("start", "Start"),
    ("screen", "Screen"),
    ("look-back", "Look back"),
    ("progress", "When to stop"),
    ("finish", "Finish"),
    ("update", "Update"),
    ("reviewers", "Reviewers"),
]
PAGES: dict[str, Step] = {
    "start": starting.start,
    "duplicates": starting.duplicates,
    "update": starting.update,
    "screen": deciding.screen,
    "ranking": deciding.ranking,
    "record": deciding.record,
    "look-back": deciding.look_back,
    "progress": finishing.progress,
    "finish": finishing.finish,
    "reviewers": reviewers.overview,
}
ACTIONS: dict[str, Step] = {
    "add": starting.add,
    "remove-source": starting.remove_source,
    "judge-duplicates": starting.judge_duplicates,
    "add-seeds": starting.add_seeds,
    "add-identifiers": starting.add_identifiers,
    "set-seed": starting.set_seed,
    "set-question": starting.set_question,
    "import-decisions": starting.import_decisions,
    "decide": deciding.decide,
    "change": deciding.change,
    "undo": deciding.undo,
    "set-target": finishing.set_target,
    "export": finishing.export,
    "set-full-text": finishing.set_full_text,
    "flow-diagram": finishing.flow_diagram,
    "merge": reviewers.merge,
    "resolve": reviewers.resolve,
}


def make_site(review: Review, *, is_named: bool = True) -> Site:
    """`is_named` is false if the review's reviewer is only a guess, such as the login name."""
    site = Site(review.path.stem, STEPS)
    site.templates.filters.update(filters.FILTERS)

    def answer(step: Step, fields: Fields) -> View | Reply | Download:
        own = review.as_reviewer(fields.text("reviewer") or review.reviewer)
        link = partial(_link, own.reviewer)
        result = step(own, fields)
        if isinstance(result, View):
            return replace(result, values={"review": own, "link": link, **result.values})
        if isinstance(result, Reply) and result.go:
            return replace(result, go=link(result.go))
        return result

    def first_page(own: Review, fields: Fields) -> View | Reply:
        # A guess could show one reviewer another's decisions, or hide their own from them.
        if not (is_named or fields.text("reviewer")) and set(own.reviewers()) - {own.reviewer}:
            return View("screening/who.html")
        return Reply(go=starting.step_reached(own))

    def choose_reviewer(fields: Fields) -> Reply:
        name = review.as_reviewer(fields.text("name")).reviewer
        page = fields.choice("page", ["", *dict(STEPS)])
        return Reply(f"You are deciding as {name}.", _link(name, page))

    for path, step in {"": first_page, **PAGES}.items():
        site.page(path, partial(answer, step))
    for path, step in ACTIONS.items():
        site.action(path, partial(answer, step))
    site.action("choose-reviewer", choose_reviewer)
    return site


def _link(reviewer: str, path: str, **query: object) -> str:
    filled = {name: value for name, value in query.items() if value != ""}
    return f"{path}{'&' if '?' in path else '?'}{urlencode({**filled, 'reviewer': reviewer})}"
