import builtins
import os
import pickle
import shutil

import numpy
import pytest
import spacy
import torch
import transformers

from spacy_pu.models import backends
from spacy_pu.models.acceleration import fastest_backend, onnx_graph
from spacy_pu.models.optimizers import create_adamw
from spacy_pu.models.pieces import WordEncoder
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from tests import toy

LENGTHS = [3, 17, 9, 9, 1, 12]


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
            exact.tokenizer, fastest_backend(exact.backend, exact.tokenizer, 128), 128
        )
    else:
        monkeypatch.setattr(backends, "uses_bfloat16", lambda *_: True)
    vectors = fast(texts)
    assert not torch.allclose(vectors, expected, atol=1e-5)
    assert torch.cosine_similarity(vectors, expected).min() > 0.99


@pytest.mark.parametrize("kind", backends._POSITIONS_FROM_ZERO + backends._POSITIONS_AFTER_PADDING)
def test_packed_rows_have_the_states_and_gradients_of_single_ones(kind, monkeypatch):
    monkeypatch.setattr(backends, "_MAX_PACKED_PIECES", 30)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=50, **sizes)
    module = transformers.AutoModel.from_config(config).eval()
    backend, rows = backends.TorchBackend(module), [torch.randint(5, 50, (n,)) for n in LENGTHS]
    batches = list(backend.batches(LENGTHS))
    assert len(batches) == 2 and sorted(sum(batches, [])) == list(range(len(rows)))
    weights = module.get_input_embeddings().weight
    for batch in batches:
        ids = torch.nn.utils.rnn.pad_sequence([rows[at] for at in batch], True, -1)
        packed = backend(ids)[ids >= 0]
        single = torch.cat([module(rows[at][None]).last_hidden_state[0] for at in batch])
        assert torch.allclose(packed, single, atol=1e-5)
        found, expected = (torch.autograd.grad(s[:, 0].sum(), weights)[0] for s in (packed, single))
        assert torch.allclose(found, expected, atol=1e-3)


def test_int8_predictions_follow_the_weights(encoder, monkeypatch):
    monkeypatch.setenv("SPACY_PU_PRECISION", "auto")
    monkeypatch.setattr(backends, "uses_bfloat16", lambda *_: False)
    docs = list(spacy.blank("en").pipe(text for text, _ in toy.sentences(8)))
    fast = build_transformer_encoder(encoder, int8=True).initialize()

    def check():
        exact = build_transformer_encoder(encoder).from_bytes(fast.to_bytes())
        found, expected = (torch.tensor(numpy.vstack(one.predict(docs))) for one in (fast, exact))
        assert not torch.allclose(found, expected, atol=1e-5)
        assert torch.cosine_similarity(found, expected).min() > 0.99
        return found

    vectors, backprop = fast(docs, is_train=True)
    backprop(vectors)
    before = check()
    fast.finish_update(create_adamw(0.05))
    assert torch.cosine_similarity(before, check()).mean() < 0.9
    alone = [fast.predict([doc])[0].tolist() for doc in docs]
    assert alone == [part.tolist() for part in fast.predict(docs)]
    assert pickle.loads(pickle.dumps(fast)).predict(docs[:1])[0].tolist() == alone[0]


@pytest.mark.parametrize("kind", ["bert", "distilbert", "modernbert"])
@torch.no_grad()
def test_dropping_layers_keeps_the_lowest(encoder, tmp_path, kind):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    sizes = {"hidden_size": 16, "num_hidden_layers": 6, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=300, pad_token_id=0, **sizes)
    (whole := transformers.AutoModel.from_config(config).eval()).save_pretrained(folder)
    saved = build_transformer_encoder(str(folder), dropped_share=0.34).initialize().to_bytes()
    cut = word_encoder(build_transformer_encoder("gone").from_bytes(saved)).module.eval()
    found, expected = (
        one(torch.arange(5, 20)[None], output_hidden_states=True).hidden_states
        for one in (cut, whole)
    )
    assert len(found) == 5 and torch.allclose(found[3], expected[3], atol=1e-5)


def test_onnx_runtime_is_told_not_to_report_to_its_maker(encoder, monkeypatch):
    exact = word_encoder(build_transformer_encoder(encoder).initialize())
    backend = backends.OnnxBackend(onnx_graph(exact.backend, int8=False), exact.backend.width)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    at_import, real_import = [], builtins.__import__

    def noting(name, *arguments, **options):
        if name == "onnxruntime":
            at_import.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
        return real_import(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", noting)
    backend(torch.full((1, 3), 5))
    assert at_import[0] == "1"
