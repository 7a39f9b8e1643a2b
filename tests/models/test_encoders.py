"""Encoders other than a plain BERT, and their way from the hub's cache into a pipeline."""

import json
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest
import spacy
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.models import acceleration
from spacy_pu.models.acceleration import onnx_graph
from spacy_pu.models.backends import OnnxBackend, TorchBackend
from spacy_pu.models.listeners import configure_byte_windows
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder

TEXTS = ["a dose was enough", "we flew to the doctors in the spring"]


@pytest.fixture
def folder(encoder, tmp_path):
    return Path(shutil.copytree(encoder, tmp_path / "encoder"))


def configure(folder, pooling, *more, **settings):
    """Write a sentence-transformers configuration."""
    modules = [{"type": "sentence_transformers.models.Transformer", "path": ""}]
    for number, (kind, config) in enumerate([("Pooling", pooling), *more], start=1):
        modules.append({"type": f"sentence_transformers.models.{kind}", "path": f"{number}_{kind}"})
        (folder / f"{number}_{kind}").mkdir(exist_ok=True)
        (folder / f"{number}_{kind}" / "config.json").write_text(json.dumps(config))
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "config_sentence_transformers.json").write_text(json.dumps(settings))


@torch.no_grad()
def assert_embeds(folder, pool, prompt="", model=transformers.AutoModel):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    module = model.from_pretrained(folder)
    rows = [tokenizer(prompt + text, return_tensors="pt").input_ids for text in TEXTS]
    expected = normalize(torch.stack([pool(module(ids).last_hidden_state[0]) for ids in rows]))
    assert SentenceEncoder(str(folder))(TEXTS) == pytest.approx(expected.numpy(), abs=5e-4)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_mean_tokens": True}, lambda s: s.mean(0)),
        ({"pooling_mode_cls_token": True}, lambda s: s[0]),
        ({"pooling_mode": "lasttoken"}, lambda s: s[-1]),
        ({"pooling_mode": "weightedmean"}, lambda s: sum(n * r for n, r in enumerate(s, start=1))),
        (
            {"pooling_mode": ["mean_sqrt_len_tokens", "max"]},
            lambda s: torch.cat([s.mean(0) * len(s) ** 0.5, s.max(0).values]),
        ),
    ],
)
def test_pooling_follows_the_models_configuration(folder, config, pool):
    configure(folder, config)
    assert_embeds(folder, pool)


@pytest.mark.parametrize(("included", "skipped"), [(True, 0), (False, 3)])
def test_the_document_prompt_is_used(folder, included, skipped):
    prompts = {"query": "we ", "document": "the patient "}
    configure(folder, {"pooling_mode": "mean", "include_prompt": included}, prompts=prompts)
    assert_embeds(folder, lambda states: states[skipped:].mean(0), "the patient ")


def test_dense_layers_are_applied_saved_and_pickled(folder, tmp_path):
    linear = torch.nn.Linear(128, 16)
    dense = {"in_features": 128, "out_features": 16, "activation_function": "torch.nn.Tanh"}
    configure(folder, {"pooling_mode": "cls"}, ("Dense", dense), ("Normalize", {}))
    save_file(linear.state_dict(prefix="linear."), folder / "2_Dense" / "model.safetensors")
    assert_embeds(folder, lambda states: linear(states[0]).tanh())
    loaded = SentenceEncoder(str(folder)).load()
    shutil.rmtree(folder)
    pickle.loads(pickle.dumps(loaded)).copy_to(tmp_path / "copy")
    assert_embeds(tmp_path / "copy", lambda states: linear(states[0]).tanh())


def test_an_unknown_module_is_refused(folder):
    configure(folder, {}, ("LSTM", {}))
    with pytest.raises(InputError, match="LSTM module is not supported"):
        SentenceEncoder(str(folder))(TEXTS)


def test_t5_embeds_texts_and_is_refused_for_ner(folder):
    config = transformers.T5Config(vocab_size=300, d_model=16, d_ff=16, num_layers=1, num_heads=1)
    transformers.T5Model(config).save_pretrained(folder)
    assert_embeds(folder, lambda states: states.mean(0), model=transformers.T5EncoderModel)
    with pytest.raises(InputError, match="T5.*encoder-only"):
        build_transformer_encoder(str(folder)).initialize()


def test_a_folder_without_tokenizer_files_is_refused(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="no tokenizer files"):
        SentenceEncoder(str(folder))(TEXTS)
    with pytest.raises(InputError, match="no tokenizer files"):
        build_transformer_encoder(str(folder)).initialize()


def test_biobert_has_no_model_type_and_a_bare_cased_vocabulary(folder):
    config = json.loads((folder / "config.json").read_text())
    del config["model_type"], config["architectures"]
    (folder / "config.json").write_text(json.dumps(config))
    for file in folder.glob("tokenizer*"):
        file.unlink()
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\ndose\nDose\n")
    data = build_transformer_encoder(str(folder)).initialize().to_bytes()
    reloaded = word_encoder(build_transformer_encoder("nowhere").from_bytes(data))
    assert reloaded.pieces([["dose", "Dose"]]) == [[[6], [7]]]
    assert reloaded([["dose"]]).shape == (1, 128)


def test_a_bare_uncased_vocabulary_is_lowercased(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()
    # ℝ is a capital with no lowercase form, and is in the vocabulary of Google's uncased BERTs.
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "dose", "ℝ", "<S>"]
    (folder / "vocab.txt").write_text("\n".join(pieces), encoding="utf-8")
    data = build_transformer_encoder(str(folder)).initialize().to_bytes()
    reloaded = word_encoder(build_transformer_encoder("nowhere").from_bytes(data))
    assert reloaded.pieces([["dose", "Dose"]]) == [[[6], [6]]]
    lower, upper = SentenceEncoder(str(folder))(["a dose", "A Dose"])
    assert lower == pytest.approx(upper, abs=1e-3)


def test_a_checkpoint_that_lacks_weights_is_refused(folder, files):
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(InputError, match=r"lacks 1 of its weights, like encoder\.layer\.1"):
        SentenceEncoder(str(folder))(TEXTS)
    with pytest.raises(InputError, match="lacks 1 of its weights"):
        spacy_pu.train(files.corpus, files.terms, encoder=folder)


def test_a_checkpoint_with_a_head_and_no_pooler_is_used(folder):
    transformers.BertForMaskedLM.from_pretrained(folder).save_pretrained(folder)
    assert not any("pooler" in name for name in load_file(folder / "model.safetensors"))
    assert_embeds(folder, lambda states: states.mean(0))


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A hub that serves `folder` into an empty cache, until it is no longer `online`."""
    state = SimpleNamespace(online=True, calls=[])
    repo = tmp_path / "hub" / "models--toy--encoder"

    def model_info(name, timeout):
        state.calls.append(name)
        if not state.online:
            raise OSError("no network")
        names = [file.relative_to(folder).as_posix() for file in folder.rglob("*.*")]
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=name) for name in names])

    def download(name, file):
        state.calls.append(file)
        path = repo / "snapshots" / "abc" / file
        for made, data in ((repo / "refs" / "main", b"abc"), (path, b"")):
            made.parent.mkdir(parents=True, exist_ok=True)
            made.write_bytes(data)
        return str(shutil.copy(folder / file, path))

    monkeypatch.setenv("SPACY_PU_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repo.parent))
    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr("socket.getaddrinfo", lambda *args, **_: pytest.fail("used the network"))
    return state


@pytest.mark.parametrize("has_pooling", [True, False])
def test_a_cached_model_needs_no_network(folder, hub, has_pooling):
    if has_pooling:
        configure(folder, {"pooling_mode": "cls"})
    (folder / "pytorch_model.bin").write_text("the same weights again")
    expected = SentenceEncoder(str(folder)).encode(TEXTS).tolist()
    assert SentenceEncoder("toy/encoder").encode(TEXTS).tolist() == expected
    assert "pytorch_model.bin" not in hub.calls
    hub.calls.clear()
    assert SentenceEncoder("toy/encoder").encode(TEXTS).tolist() == expected
    assert build_transformer_encoder("toy/encoder").initialize().get_dim("nO") == 128
    assert not hub.calls


def test_records_of_training_are_not_downloaded(folder, hub):
    needed = {file.name for file in folder.iterdir()}
    for name in ("data_config.json", "trainer_state.json", "eval_results.txt", "all_results.json"):
        (folder / name).write_text("{}")
    SentenceEncoder("toy/encoder").encode(TEXTS)
    assert set(hub.calls) - {"toy/encoder"} == needed


def test_a_model_cached_without_its_pooling_settings_still_loads_offline(folder, hub):
    for file in folder.iterdir():
        huggingface_hub.hf_hub_download("toy/encoder", file.name)
    hub.online = False
    with pytest.warns(InputWarning, match="mean pooling is assumed"):
        assert SentenceEncoder("toy/encoder").encode(TEXTS).shape == (2, 128)


@pytest.fixture
def modernbert():
    torch.manual_seed(0)
    special = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")}
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.ModernBertConfig(
        vocab_size=300, num_hidden_layers=3, initializer_range=0.3, **sizes, **special
    )
    return TorchBackend(transformers.ModernBertModel(config).eval())


@torch.no_grad()
def test_modernbert_keeps_its_local_attention_on_onnx(modernbert):
    exported = OnnxBackend(onnx_graph(modernbert, int8=False), 32)
    for shape in ((1, 256), (3, 20)):
        ids = torch.randint(5, 300, shape)
        assert torch.allclose(exported(ids), modernbert(ids), atol=1e-3)


def test_the_probe_finds_a_graph_that_lost_local_attention(modernbert, encoder, monkeypatch):
    def without_mask(backend, int8):
        with monkeypatch.context() as patch:
            patch.setattr(torch, "ones_like", lambda ids: None)
            return onnx_graph(backend, int8=int8)

    monkeypatch.setenv("SPACY_PU_PRECISION", "auto")
    monkeypatch.setattr(acceleration, "_quantise", lambda model: None)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    assert acceleration.fastest_backend(modernbert, tokenizer, 256) is not modernbert
    monkeypatch.setattr(acceleration, "onnx_graph", without_mask)
    assert acceleration.fastest_backend(modernbert, tokenizer, 256) is modernbert


def test_layers_pickle_as_spawn_requires(encoder):
    docs = [spacy.blank("en")(TEXTS[1])]
    layer, get_spans = build_transformer_encoder(encoder).initialize(), configure_byte_windows(24)
    sent_layer, sent_get_spans = pickle.loads(pickle.dumps((layer, get_spans)))
    assert sent_layer.predict(docs)[0].tolist() == layer.predict(docs)[0].tolist()
    assert sent_get_spans(docs) == get_spans(docs)
