"""An embedding layer that gives a small CNN what a transformer knows of each wordpiece."""

import json
from collections.abc import Callable
from itertools import chain as concatenated
from typing import Any

import numpy
import torch
from spacy.attrs import ORTH
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Maxout, Model
from thinc.types import Floats2d

from spacy_pu.models.docs import split_by_doc

_MAX_WORD_CHARACTERS = 40


@registry.architectures("spacy_pu.PieceEmbed.v1")
def build_piece_embed(
    hashed: Model[list[Doc], list[Floats2d]], width: int, size: int = 128
) -> Model[list[Doc], list[Floats2d]]:
    output = Maxout(width, 2 * size, nP=2, normalize=True, dropout=0.0)
    return Model(
        "spacy_pu.piece_embed",
        _Forward(),
        init=_init,
        layers=[hashed, output],
        dims={"nO": width, "size": size},
        attrs={"tokenizer": "", "table": b""},
    )


def set_table(model, tokenizer, vectors):
    vectors = vectors - vectors.mean(0)
    _, axes = torch.linalg.eigh(vectors.T @ vectors)
    table = vectors @ axes[:, -model.get_dim("size") :]
    table /= table.std(0).sqrt()
    table /= table.std()
    t = json.loads(tokenizer.backend_tokenizer.to_str())
    model.attrs["tokenizer"] = json.dumps(t | {"truncation": None, "padding": None})
    model.attrs["table"] = table.half().numpy().tobytes()


def _init(model, X=None, Y=None):
    model.layers[0].initialize(X=X)
    model.layers[1].initialize()


class _Forward:
    _loaded = None

    def __call__(self, model, docs, is_train):
        from tokenizers import Tokenizer

        if self._loaded is None:
            table = numpy.frombuffer(model.attrs["table"], "float16").astype("float32")
            self._loaded = (
                Tokenizer.from_str(model.attrs["tokenizer"]),
                table.reshape(-1, model.get_dim("size")),
            )
        tokenizer, table = self._loaded
        keys, rows = numpy.unique(
            numpy.concatenate([d.to_array(ORTH) for d in docs]), return_inverse=True
        )
        vocab = docs[0].vocab
        words = [vocab.strings[k] for k in keys.tolist()]
        enc = tokenizer.encode_batch_fast(
            [" " + w[:_MAX_WORD_CHARACTERS] for w in words], add_special_tokens=False
        )
        ids = [e.ids or [0] for e in enc]
        lengths = numpy.array(list(map(len, ids)), dtype="int32")
        vectors = table[numpy.fromiter(concatenated(*ids), int)]
        X = numpy.hstack(
            [vectors[lengths.cumsum() - lengths], model.ops.reduce_mean(vectors, lengths)]
        )
        [a], bp_a = model.layers[0]([Doc(vocab, words)], is_train)
        b, bp_b = model.layers[1](X, is_train)

        def backprop(d):
            g = model.ops.scatter_add(
                model.ops.alloc2f(*a.shape), rows.astype("int32"), numpy.concatenate(d)
            )
            bp_a([g])
            bp_b(g)
            return []

        return split_by_doc(model, (a + b)[rows], docs), backprop
