"""A tok2vec layer that owns its transformer."""

from collections.abc import Callable
from typing import Any

import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d

from spacy_pu.defaults import NER_ENCODER
from spacy_pu.errors import InputError
from spacy_pu.models.loading import loading_encoder
from spacy_pu.models.words import TorchWordEncoder

WINDOW_PIECES = 128


@registry.architectures("spacy_pu.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str = NER_ENCODER, window: int = WINDOW_PIECES
) -> Model[list[Doc], list[Floats2d]]:
    """Unlike the stock transformer's windows, these count pieces, so no word is ever cut off."""
    from spacy_transformers.layers import TransformerModel

    if window < 16:
        raise InputError(f"A window of {window} pieces is too small.", "Use 16 or more.")
    # The stock model loads, saves and updates the weights. Its forward pass is not used.
    store = TransformerModel(name, lambda docs: [], {"use_fast": True}, {"dtype": "float32"})
    return Model(
        "spacy_pu.transformer_encoder",
        _forward,
        init=_init,
        layers=[store],
        dims={"nO": None},
        attrs={"window": window},
    )


def word_encoder(model: Model) -> TorchWordEncoder:
    store: Any = model.layers[0]
    return TorchWordEncoder(store.tokenizer, store.transformer, model.attrs["window"])


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    store = model.layers[0]
    with loading_encoder(store.attrs["name"]):
        store.initialize()
    model.set_dim("nO", store.get_dim("nO"))


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    encoder = word_encoder(model)
    encoder.module.train(is_train)
    with torch.set_grad_enabled(is_train):
        vectors = encoder([[token.text for token in doc] for doc in docs])

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        if vectors.requires_grad:
            vectors.backward(xp2torch(model.ops.xp.concatenate(gradients), device=vectors.device))
        return []

    parts = vectors.detach().split([len(doc) for doc in docs])
    return [model.ops.asarray2f(torch2xp(part)) for part in parts], backprop  # type: ignore[arg-type]
