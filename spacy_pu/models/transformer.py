"""A tok2vec layer that owns its transformer."""

from collections.abc import Callable
from dataclasses import dataclass, field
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
from spacy_pu.models.acceleration import fastest_backend, uses_int8
from spacy_pu.models.backends import Backend, TorchBackend
from spacy_pu.models.docs import split_by_doc, words_of
from spacy_pu.models.loading import T5_MODEL_TYPES, load_encoder
from spacy_pu.models.pieces import TorchWordEncoder, WordEncoder

WINDOW_PIECES = 128
LAYER_NAME = "spacy_pu.transformer_encoder"


@registry.architectures("spacy_pu.TransformerEncoder.v1")
def build_transformer_encoder(
    name: str = NER_ENCODER,
    window: int = WINDOW_PIECES,
    frozen_share: float = 0.0,
    dropout: bool = True,
    grad_clip: float = 0.0,
    dropped_share: float = 0.0,
    int8: bool = False,
) -> Model[list[Doc], list[Floats2d]]:
    """A tok2vec layer over a Hugging Face encoder, for Docs of any length.

    window: the wordpieces read at a time. Counting pieces and not tokens cuts no word off.
    frozen_share: if above 0, the embeddings and this share of the lowest layers are not trained.
    dropout: whether the encoder's own dropout is on in training.
    grad_clip: if above 0, the largest norm of the encoder's whole gradient.
    dropped_share: the share of the pretrained layers, from the top, that is left out.
    int8: whether a CPU predicts with an int8 copy of the encoder, which is made on first use.
    """
    from spacy_transformers.layers import TransformerModel

    if window < 16:
        raise InputError(f"A window of {window} pieces is too small.", "Use 16 or more.")
    if not 0 <= dropped_share < 1:
        raise InputError(f"dropped_share is {dropped_share}.", "Give 0 or more, and below 1.")
    # The stock model loads, saves and updates the weights. Its forward pass is not used.
    store = TransformerModel(name, _no_spans, {"use_fast": True}, {"dtype": "float32"})
    return Model(
        LAYER_NAME,
        # Not in attrs, which are saved: the config decides how a loaded model is trained.
        _Forward(frozen_share, dropout, grad_clip, int8),
        init=partial(_init, dropped_share),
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


def _init(dropped_share: float, model: Model, X: Any = None, Y: Any = None) -> None:
    from spacy_transformers.data_classes import HFObjects

    store = model.layers[0]
    if not store.attrs["has_transformer"]:
        tokenizer, module = load_encoder(name := store.attrs["name"], dropped_share)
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


@dataclass
class _Forward:
    """The forward pass, with its settings and its int8 copy of the encoder."""

    frozen_share: float
    dropout: bool
    grad_clip: float
    int8: bool
    _copy: tuple[torch.Tensor, Backend] | None = field(default=None, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Forward, (self.frozen_share, self.dropout, self.grad_clip, self.int8)

    def __call__(
        self, model: Model, docs: list[Doc], is_train: bool
    ) -> tuple[list[Floats2d], Callable]:
        exact = word_encoder(model)
        encoder: WordEncoder = exact
        exact.module.train(is_train and self.dropout)
        if is_train:
            self._copy = None
            if self.frozen_share:
                _freeze_lower_layers(exact.module, self.frozen_share)
        elif self.int8 and uses_int8(exact.backend.device):
            encoder = WordEncoder(exact.tokenizer, self._int8_backend(exact), exact.window)
        with torch.set_grad_enabled(is_train):
            vectors = encoder([words_of(doc) for doc in docs])

        def backprop(gradients: list[Floats2d]) -> list[Doc]:
            if vectors.requires_grad:
                joined = model.ops.xp.concatenate(gradients)
                vectors.backward(xp2torch(joined, device=vectors.device))
                if self.grad_clip:
                    torch.nn.utils.clip_grad_norm_(exact.module.parameters(), self.grad_clip)
            return []

        return split_by_doc(model, torch2xp(vectors.detach()), docs), backprop

    def _int8_backend(self, exact: TorchWordEncoder) -> Backend:
        """Convert the encoder, unless its weights are those that were last converted."""
        # Any training or loading moves the biases, and they are few enough to compare each time.
        biases = torch.cat([one.detach() for one in exact.module.parameters() if one.ndim == 1])
        if self._copy is None or not torch.equal(self._copy[0], biases):
            reference = TorchBackend(exact.module)
            self._copy = biases, fastest_backend(reference, exact.tokenizer, exact.window)
        return self._copy[1]
