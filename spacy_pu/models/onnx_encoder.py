"""A tok2vec layer that runs an exported transformer on ONNX Runtime. It cannot be trained."""

from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from spacy_pu.errors import InputError
from spacy_pu.models.backends import OnnxBackend
from spacy_pu.models.docs import split_by_doc, words_of
from spacy_pu.models.pieces import WordEncoder


@registry.architectures("spacy_pu.OnnxEncoder.v1")
def build_onnx_encoder() -> Model[list[Doc], list[Floats2d]]:
    """Build the layer, which is empty until it is loaded or given a graph."""
    attrs = {"graph": b"", "tokenizer": "", "unknown_piece": "", "window": 0}
    return Model("spacy_pu.onnx_encoder", _Forward(), dims={"nO": None}, attrs=attrs)


def set_graph(model: Model, graph: bytes, original: WordEncoder) -> None:
    """Give the layer an ONNX graph, and the tokenizer and window of the encoder it came from."""
    model.attrs.update(
        graph=graph,
        tokenizer=original.tokenizer_json(),
        unknown_piece=original.tokenizer.unk_token or "",
        window=original.window,
    )
    model.set_dim("nO", original.backend.width)


class _Forward:
    """The forward pass. It holds the runtime's session, which Thinc cannot save in attrs."""

    _encoder: WordEncoder | None = None

    def __call__(
        self, model: Model, docs: list[Doc], is_train: bool
    ) -> tuple[list[Floats2d], Callable]:
        self._encoder = self._encoder or _load_encoder(model)
        vectors = self._encoder([words_of(doc) for doc in docs])
        return split_by_doc(model, vectors.numpy(), docs), lambda gradients: []


def _load_encoder(model: Model) -> WordEncoder:
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast

    if not model.attrs["graph"]:
        raise InputError("This OnnxEncoder has no graph.", "Make one with spacy-pu export.")
    tokenizer: Any = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(model.attrs["tokenizer"]),
        unk_token=model.attrs["unknown_piece"] or None,
    )
    backend = OnnxBackend(model.attrs["graph"], model.get_dim("nO"))
    return WordEncoder(tokenizer, backend, model.attrs["window"])
