import numpy
import pytest

from spacy_pu import InputWarning
from spacy_pu.models.cache import cached_vectors


@pytest.fixture
def lookup(tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_PU_CACHE", str(tmp_path))

    def run(namespace, texts):
        encoded = []

        def encode(batch):
            encoded.extend(batch)
            return [numpy.full(2, len(text)) for text in batch]

        vectors = [vector.tolist() for vector in cached_vectors(namespace, texts, encode)]
        assert vectors == [[len(text)] * 2 for text in texts]
        return encoded

    return run


def test_only_new_pairs_of_encoder_and_text_are_encoded(lookup):
    assert lookup("one", ["a", "bb", "a"]) == ["a", "bb"]
    assert lookup("one", ["ccc", "a"]) == ["ccc"]
    assert lookup("two", ["a"]) == ["a"]


def test_a_damaged_cache_costs_only_time(lookup, write):
    write("vectors/one.sqlite", "not a database" * 100)
    with pytest.warns(InputWarning, match="without this cache"):
        assert lookup("one", ["a"]) == ["a"]
