"""An embedding layer that gives a small CNN a transformer's vector for each wordpiece.

With hashed features alone, a CNN knows nothing of a word that its own corpus lacked.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy
import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Maxout, Model
from thinc.types import Floats2d

from spacy_pu.errors import InputError
from spacy_pu.models.docs import distinct_words, split_by_doc
from spacy_pu.models.pieces import TorchWordEncoder

_LAYER_NAME = "spacy_pu.piece_embed"
_TABLE_WIDTH = 128
_MAX_WORD_CHARACTERS = 40


@registry.architectures("spacy_pu.PieceEmbed.v1")
def build_piece_embed(
    embed: Model[list[Doc], list[Floats2d]], width: int
) -> Model[list[Doc], list[Floats2d]]:
    """Add to `embed` a projection of the fixed vectors of each word's pieces.

    The layer is empty until it is loaded or given a table. `embed` must not read a word's context,
    since each distinct word of a batch is embedded once.
    """
    projection = Maxout(width, 2 * _TABLE_WIDTH, nP=2, normalize=True, dropout=0.0)
    return Model(
        _LAYER_NAME,
        _Forward(),
        init=_init,
        layers=[embed, projection],
        dims={"nO": width},
        attrs={"tokenizer": "", "table": b""},
    )


def set_table(model: Model, encoder: TorchWordEncoder) -> None:
    """Give the model's layer the tokenizer, and the principal components of the embeddings."""
    vectors = encoder.module.get_input_embeddings().weight.detach().cpu()
    vectors = vectors - vectors.mean(dim=0)
    _, axes = torch.linalg.eigh(vectors.T @ vectors)
    table = vectors @ axes[:, -_TABLE_WIDTH:]
    table /= table.std(dim=0).sqrt().clamp(min=1e-6)  # so that the first few do not drown the rest
    table = torch.nn.functional.pad(table / table.std(), (0, _TABLE_WIDTH - table.shape[1]))
    [layer] = (node for node in model.walk() if node.name == _LAYER_NAME)
    layer.attrs["tokenizer"] = encoder.tokenizer_json()
    layer.attrs["table"] = table.numpy().astype("<f2").tobytes()


def _init(model: Model, X: list[Doc] | None = None, Y: Any = None) -> None:
    embed, projection = model.layers
    embed.initialize(X=X)
    projection.initialize()


class _Forward:
    """The forward pass, which unpacks the tokenizer and the table on first use."""

    _unpacked: tuple[Any, numpy.ndarray] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Forward, ()

    def __call__(
        self, model: Model, docs: list[Doc], is_train: bool
    ) -> tuple[list[Floats2d], Callable]:
        ops, (embed, projection) = model.ops, model.layers
        words, indices = distinct_words(docs)
        rows = ops.asarray1i(indices)  # type: ignore[arg-type]
        [hashed], backprop_embed = embed([Doc(docs[0].vocab, words)], is_train)
        projected, backprop_projection = projection(self._features(model, words), is_train)

        def backprop(gradients: list[Floats2d]) -> list[Doc]:
            summed = ops.alloc2f(*hashed.shape)
            ops.scatter_add(summed, rows, ops.xp.concatenate(gradients))
            backprop_embed([summed])
            backprop_projection(summed)
            return []

        return split_by_doc(model, (hashed + projected)[rows], docs), backprop

    def _features(self, model: Model, words: list[str]) -> Floats2d:
        """For each word, the vector of its first piece and the mean of all its pieces."""
        tokenizer, table = self._unpacked = self._unpacked or _unpack(model)
        texts = [" " + word[:_MAX_WORD_CHARACTERS] for word in words]
        ids = [one.ids or [0] for one in tokenizer.encode_batch(texts, add_special_tokens=False)]
        sizes, vectors = numpy.array(list(map(len, ids))), table[list(chain.from_iterable(ids))]
        starts = sizes.cumsum() - sizes
        means = numpy.add.reduceat(vectors, starts) / sizes[:, None]
        return model.ops.xp.asarray(numpy.hstack([vectors[starts], means], dtype="float32"))


def _unpack(model: Model) -> tuple[Any, numpy.ndarray]:
    from tokenizers import Tokenizer

    if not model.attrs["table"]:
        cause = "spacy_pu.PieceEmbed.v1 has no table of wordpieces."
        raise InputError(cause, "Make the pipeline with spacy-pu export --format cnn.")
    table = numpy.frombuffer(model.attrs["table"], "<f2").reshape(-1, _TABLE_WIDTH)
    return Tokenizer.from_str(model.attrs["tokenizer"]), table.astype("float32")
