"""The model of pu_ner: a linear layer over any tok2vec."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Linear, Model
from thinc.types import Floats2d

_INITIAL_WEIGHT_SCALE = 0.002  # not zero, so that the encoder gets a gradient from the first step


@registry.architectures("spacy_pu.TokenClassifier.v1")
def build_token_classifier(tok2vec: Model[list[Doc], list[Floats2d]]) -> Model[list[Doc], Floats2d]:
    """The output has a row for each token of the batch, and C + 2 columns.

    Column 0 is the logit of "no entity", columns 1..C those of the labels, and the last column
    that of "this token continues the entity before it".
    """
    output = Linear(init_W=_small_weights)
    return Model(
        "spacy_pu.token_classifier",
        _forward,
        init=_init,
        layers=[tok2vec, output],
        refs={"tok2vec": tok2vec, "output": output},
    )


def initial_bias(priors: Sequence[float]) -> numpy.ndarray:
    """Class logits that predict the priors. From even odds, short runs learn too little."""
    return numpy.log([1 - sum(priors), *priors], dtype="float32")


def _small_weights(ops: Any, shape: tuple[int, ...]) -> Floats2d:
    return ops.asarray2f(numpy.random.normal(0, _INITIAL_WEIGHT_SCALE, shape))


def _init(model: Model, X: list[Doc] | None = None, Y: Floats2d | None = None) -> None:
    tok2vec, output = model.layers
    tok2vec.initialize(X=X)
    if X:
        # A prediction would have a transformer converted to int8 for nothing.
        width = tok2vec.maybe_get_dim("nO") if "nO" in tok2vec.dim_names else None
        output.initialize(X=model.ops.alloc2f(1, width) if width else tok2vec.predict(X)[0], Y=Y)


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[Floats2d, Callable]:
    tok2vec, output = model.layers
    if not any(len(doc) for doc in docs):
        return model.ops.alloc2f(0, output.get_dim("nO")), lambda gradient: []
    vectors, backprop_tok2vec = tok2vec(docs, is_train)
    # A transformer listener gives an empty Doc the shape (0, 0), which cannot be concatenated.
    parts = [part for part in vectors if len(part)]
    joined = parts[0] if len(parts) == 1 else model.ops.xp.concatenate(parts)
    logits, backprop_output = output(joined, is_train)

    def backprop(gradient: Floats2d) -> list[Doc]:
        ends = numpy.cumsum([len(doc) for doc in docs]).tolist()
        return backprop_tok2vec(model.ops.xp.split(backprop_output(gradient), ends[:-1]))

    return logits, backprop
