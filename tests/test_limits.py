import gzip
import tracemalloc

import pytest

from spacy_pu import InputError
from spacy_pu.io import limits
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.terms.read import read_terms


def test_an_endless_line_is_refused_without_being_read(write):
    path = write("c.txt.gz", gzip.compress(b"fine\n") + 400 * gzip.compress(b"a" * 1_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="line 2: This line is over the limit of 50,000,000"):
            list(read_corpus(path))
        assert tracemalloc.get_traced_memory()[1] < 200_000_000
    finally:
        tracemalloc.stop()


def test_documents_and_terms_are_read_up_to_their_limits(write):
    lines = ["a" * (limits.DOCUMENT_CHARACTERS + extra) for extra in (0, 1)]
    with pytest.raises(InputError, match="line 2: This document is over the limit"):
        list(read_corpus(write("c.txt", "\n".join(lines))))
    lines = ["a" * (limits.TERM_CHARACTERS + extra) for extra in (0, 1)]
    with pytest.raises(InputError, match="line 2: This term is over the limit"):
        read_terms(write("X.txt", "\n".join(lines)))
