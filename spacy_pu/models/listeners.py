"""Guards for a stock transformer listener, which gives zero vectors where it has no answer.

In your own loop over a listener, call `nlp.update(batch, sgd=False)` and then each pipe's
`finish_update`. Otherwise the transformer's update lags one batch behind.
"""

from collections.abc import Callable, Iterable
from functools import partial

from spacy.tokens import Doc, Span
from spacy.util import registry
from thinc.api import Model

from spacy_pu.errors import InputError
from spacy_pu.models.pieces import plan_windows


@registry.misc("spacy_pu.byte_windows.v1")
def configure_byte_windows(max_bytes: int = 500) -> Callable[[Iterable[Doc]], list[list[Span]]]:
    """A span getter whose spans always fit the transformer, as no piece is smaller than a byte."""
    return partial(_get_spans, max_bytes)


def _get_spans(max_bytes: int, docs: Iterable[Doc]) -> list[list[Span]]:
    return [_windows(doc, max_bytes) for doc in docs]


def _windows(doc: Doc, limit: int) -> list[Span]:
    context = limit // 8
    sizes = [len(token.text.encode()) + 1 for token in doc]
    # A token that is too large for any window stands alone, and its start represents it.
    oversized = [index for index, size in enumerate(sizes) if size > limit - 2 * context]
    spans, start = [], 0
    for stop in [*oversized, len(doc)]:
        for window in plan_windows(sizes[start:stop], limit, context):
            spans.append(doc[start + window.seen.start : start + window.seen.stop])
        spans += [doc[stop : stop + 1]] if stop < len(doc) else []
        start = stop + 1
    return spans


def check_listener_input(model: Model, docs: Iterable[Doc], component: str) -> None:
    """Refuse Docs that the model's upstream transformer has not read, or has truncated."""
    if not any(layer.name == "transformer-listener" for layer in model.walk()):
        return
    for doc in docs:
        data = doc._.trf_data
        if data is None:
            raise InputError(
                f"{component} listens to a transformer that has not run on this Doc.",
                "Enable the transformer, and put it earlier in the pipeline.",
            )
        pieces = data.align.lengths.tolist()
        if lost := sum(n == 0 and token.is_alpha for token, n in zip(doc, pieces, strict=False)):
            raise InputError(
                f"The transformer cut off {lost} words of a Doc, so {component} cannot tag it.",
                'Set its get_spans to {"@misc": "spacy_pu.byte_windows.v1"}.',
            )
