"""The Reviewers step: a second reviewer's file, agreement and conflicts."""

from spacy_pu.screening.project.results import CHOICES
from spacy_pu.screening.project.review import Review
from spacy_pu.web.fields import Fields
from spacy_pu.web.site import Reply, View, count


def overview(review: Review, fields: Fields) -> View:
    conflicts = review.conflicts()
    lists = {
        "open": [conflict for conflict in conflicts if not conflict.resolution],
        "resolved": [conflict for conflict in conflicts if conflict.resolution],
    }
    # Nothing of another reviewer's is shown until it is asked for.
    show = fields.choice("show", ["", *lists])
    listed = lists.get(show, [])
    values = {
        "names": review.reviewers(),
        "agreements": review.agreement(),
        "totals": {name: len(found) for name, found in lists.items()},
        "show": show,
        "conflicts": listed,
        "position": max(0, min(fields.integer("position", 0), len(listed) - 1)),
    }
    return View(f"screening/{'conflicts' if show else 'reviewers'}.html", values)


def merge(review: Review, fields: Fields) -> Reply:
    added = review.merge(fields.files("files")[0], reviewer=fields.text("name") or None)
    return Reply(f"Merged {count(added, 'new decision')}.")


def resolve(review: Review, fields: Fields) -> Reply:
    choice = fields.choice("choice", CHOICES)
    review.resolve(
        fields.integer("record"),
        choice,
        reason=fields.text("reason"),
        note=fields.text("note"),
        request_id=fields.text("request") or None,
    )
    return Reply(f"Resolved as {choice}.")
