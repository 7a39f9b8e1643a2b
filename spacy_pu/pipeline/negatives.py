"""What is known not to be an entity. O cannot say that, since spaCy turns missing into O so easily.

It is kept in one span group. Each span is not an entity of its label. The group's attrs say whether
the Doc was `annotated`, and whether it is `complete`, with no entity beyond those it has.
A span that the ruler inferred has the reason as its `id_`; one that the user rejected has none.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.tokens import Doc, Span


def rejected_spans(doc: Doc) -> Sequence[Span]:
    """The spans that are not entities of their label."""
    return doc.spans.get(REJECTED_KEY, ())


def user_rejections(doc: Doc) -> list[Span]:
    """The rejected spans that come from the user's own decisions and annotations."""
    return [span for span in rejected_spans(doc) if not span.id]


def rejected_places(doc: Doc) -> set[tuple[int, int, str]]:
    """The character offsets and the label of each rejected span."""
    return {(span.start_char, span.end_char, span.label_) for span in rejected_spans(doc)}


def flags(doc: Doc) -> dict[str, Any]:
    """Whether the Doc is `annotated` and `complete`."""
    return getattr(rejected_spans(doc), "attrs", {})


def add_rejected(doc: Doc, spans: Iterable[Span | None], **new_flags: bool) -> None:
    """Add rejected spans and flags. None stands for a span that does not fit the tokens."""
    group = doc.spans.setdefault(REJECTED_KEY)
    group.extend([span for span in spans if span is not None])
    group.attrs.update(new_flags)


REJECTED_KEY = "incorrect_spans"  # the span group's name in spaCy's and Prodigy's own recipes
