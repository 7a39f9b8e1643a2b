import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from spacy_pu.models.pieces import TorchWordEncoder


@pytest.fixture(scope="module")
def words(encoder):
    return TorchWordEncoder(
        AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder), 64
    )


def test_a_vector_is_the_mean_of_the_words_pieces_whatever_the_padding(words):
    states = words.module(**words.tokenizer("took barmycin", return_tensors="pt"))[0][0]
    vectors = words([["took", "\n", "barmycin"], [], ["a"] * 9])
    expected = torch.stack([states[1], torch.zeros(128), states[2:4].mean(dim=0)])
    torch.testing.assert_close(vectors[:3], expected, atol=1e-5, rtol=0)


def test_every_word_of_a_long_text_gets_a_vector(words):
    vectors = words([["took", "xq" * 3000, "\ufffd", "[SEP]"] * 200])
    assert len(vectors) == 800
    assert vectors.norm(dim=1).min() > 0
