"""Passing between Docs and the arrays of a tok2vec layer."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy
from spacy.attrs import ORTH
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d


def words_of(doc: Doc) -> list[str]:
    """Return the text of each token, without making an object of each."""
    return list(map(doc.vocab.strings.__getitem__, doc.to_array(ORTH).tolist()))


def distinct_words(docs: Sequence[Doc]) -> tuple[list[str], numpy.ndarray]:
    """Return the distinct texts of the Docs' tokens, and for each token the index of its own."""
    hashes = numpy.concatenate([numpy.zeros(0, "uint64"), *(doc.to_array(ORTH) for doc in docs)])
    distinct, first, indices = numpy.unique(hashes, return_index=True, return_inverse=True)
    # The Docs need not share a vocabulary.
    owners = numpy.repeat(numpy.arange(len(docs)), list(map(len, docs)))[first]
    pairs = zip(owners.tolist(), distinct.tolist(), strict=True)
    return [docs[owner].vocab.strings[key] for owner, key in pairs], indices


def doc_rows(docs: Iterable[Doc]) -> list[slice]:
    """Return each Doc's rows in an array that has one for each token."""
    return list(starmap(slice, pairwise(accumulate(map(len, docs), initial=0))))


def split_by_doc(model: Model, vectors: Any, docs: list[Doc]) -> list[Floats2d]:
    """Cut an array with a row for each token into one for each Doc, on the model's device."""
    return list(map(model.ops.asarray2f(vectors).__getitem__, doc_rows(docs)))
