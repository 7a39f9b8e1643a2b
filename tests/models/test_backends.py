import pytest
import torch

from spacy_pu.models import backends
from spacy_pu.models.acceleration import fastest_backend
from spacy_pu.models.pieces import WordEncoder
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from tests import toy


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
@torch.no_grad()
def test_low_precision_is_close_to_float32(encoder, monkeypatch, precision):
    texts = [text.split() for text, _ in toy.sentences(20)]
    exact = word_encoder(build_transformer_encoder(encoder).initialize())
    exact.module.eval()
    expected, fast = exact(texts), exact
    monkeypatch.setenv("SPACY_PU_PRECISION", "auto")
    if precision == "int8":
        fast = WordEncoder(
            exact.tokenizer, fastest_backend(exact.backend, exact.tokenizer, "t"), 128
        )
    else:
        monkeypatch.setattr(backends, "uses_bfloat16", lambda *_: True)
    vectors = fast(texts)
    assert not torch.allclose(vectors, expected, atol=1e-5)
    assert torch.cosine_similarity(vectors, expected).min() > 0.99
