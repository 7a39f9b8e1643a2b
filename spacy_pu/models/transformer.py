"""A tok2vec layer that owns its transformer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d

from spacy_pu.defaults import NER_ENCODER
from spacy_pu.errors import InputError
from spacy_pu.models.loading import T5_MODEL_TYPES, load_encoder
from spacy_pu.models.pieces import TorchWordEncoder

WINDOW_PIECES = 128
LAYER_NAME = "spacy_pu.transformer_encoder"


@registry.architectures("spacy_pu.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str = NER_ENCODER,
    window: int = WINDOW_PIECES,
    frozen_share: float = 0.0,
    dropout: bool = True,
    grad_clip: float = 0.0,
) -> Model[list[Doc], list[Floats2d]]:
    """A tok2vec layer over a Hugging Face encoder, for Docs of any length.

    window: the wordpieces read at a time. Counting pieces and not tokens cuts no word off.
    frozen_share: if above 0, the embeddings and this share of the lowest layers are not trained.
    dropout: whether the encoder's own dropout is on in training.
    grad_clip: if above 0, the largest norm of the encoder's whole gradient.
    """
    from spacy_transformers.layers import TransformerModel

    if window < 16:
        raise InputError(f"A window of {window} pieces is too small.", "Use 16 or more.")
    # The stock model loads, saves and updates the weights. Its forward pass is not used.
    store = TransformerModel(name, _no_spans, {"use_fast": True}, {"dtype": "float32"})
    return Model(
        LAYER_NAME,
        # Not in attrs, which are saved: the config decides how a loaded model is trained.
        partial(_forward, frozen_share=frozen_share, dropout=dropout, grad_clip=grad_clip),
        init=_init,
        layers=[store],
        dims={"nO": None},
        attrs={"window": window},
    )


def word_encoder(model: Model) -> TorchWordEncoder:
    """Return the tokenizer and torch module of an initialised TransformerEncoder layer."""
    store: Any = model.layers[0]
    return TorchWordEncoder(store.tokenizer, store.transformer, model.attrs["window"])


def _no_spans(docs: list[Doc]) -> list:
    return []


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    from spacy_transformers.data_classes import HFObjects

    store = model.layers[0]
    if not store.attrs["has_transformer"]:
        tokenizer, module = load_encoder(name := store.attrs["name"])
        if module.config.model_type in T5_MODEL_TYPES:
            cause = f"{name} is a T5 model, which spacy-transformers cannot reload."
            raise InputError(cause, "Give an encoder-only model, such as a BERT or a RoBERTa.")
        vocab_file = getattr(tokenizer, "vocab_file", None)
        vocab = Path(vocab_file).read_bytes() if vocab_file else b""
        store.attrs["set_transformer"](store, HFObjects(tokenizer, module, vocab))
    model.set_dim("nO", store.get_dim("nO"))


def _freeze_lower_layers(module: Any, share: float) -> None:
    depth = module.config.num_hidden_layers
    stacks = (m for m in module.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == depth)
    layers = next(stacks, None)  # models that share one layer's weights have no stack
    tuned = None if layers is None else set(layers[int(depth * share) :].parameters())
    for name, weights in module.named_parameters():
        weights.requires_grad_("embeddings" not in name if tuned is None else weights in tuned)


def _forward(
    model: Model,
    docs: list[Doc],
    is_train: bool,
    *,
    frozen_share: float,
    dropout: bool,
    grad_clip: float,
) -> tuple[list[Floats2d], Callable]:
    encoder = word_encoder(model)
    encoder.module.train(is_train and dropout)
    if is_train and frozen_share:
        _freeze_lower_layers(encoder.module, frozen_share)
    with torch.set_grad_enabled(is_train):
        vectors = encoder([[token.text for token in doc] for doc in docs])

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        if vectors.requires_grad:
            vectors.backward(xp2torch(model.ops.xp.concatenate(gradients), device=vectors.device))
            if grad_clip:
                torch.nn.utils.clip_grad_norm_(encoder.module.parameters(), grad_clip)
        return []

    parts = vectors.detach().split([len(doc) for doc in docs])
    return [model.ops.asarray2f(torch2xp(part)) for part in parts], backprop  # type: ignore[arg-type]
