"""Cached word vectors from a frozen encoder, for the priors and the teacher."""

import json
from functools import cache

import numpy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_pu.errors import InputError
from spacy_pu.models.acceleration import cache_suffix, fastest_backend
from spacy_pu.models.backends import TorchBackend
from spacy_pu.models.cache import cached_vectors
from spacy_pu.models.loading import fingerprint
from spacy_pu.models.pieces import TorchWordEncoder, WordEncoder
from spacy_pu.models.transformer import LAYER_NAME, WINDOW_PIECES, word_encoder
from spacy_pu.progress import track
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.tokens import Tokens


def frozen_features(
    encoder: TorchWordEncoder, tokens: Tokens, config: TeacherConfig
) -> numpy.ndarray:
    """Return (n, width): the standardised mean of the encoder's middle layers for each token."""
    module, tokenizer, width = encoder.module.eval(), encoder.tokenizer, encoder.backend.width
    count = module.config.num_hidden_layers
    layers = [max(1, round(count * depth)) for depth in config.layer_depths]
    namespace = f"words-v1-{fingerprint(tokenizer, module)}{cache_suffix(module.device)}"

    @cache
    def frozen() -> WordEncoder:
        exact = TorchBackend(module, layers)
        backend = fastest_backend(exact, tokenizer, encoder.window)
        return WordEncoder(tokenizer, backend, encoder.window)

    def encode(texts: list[str]) -> list[numpy.ndarray]:
        passages, words_to_vectors = [json.loads(text) for text in texts], frozen()
        with torch.no_grad():
            vectors = words_to_vectors(passages).cpu()
        return [part.numpy() for part in vectors.split([len(words) for words in passages])]

    texts = [json.dumps(tokens.words[passage]) for passage in tokens.passages]
    vectors = numpy.empty((len(tokens), width), dtype="float32")
    parts = cached_vectors(f"{namespace}-{encoder.window}", texts, encode)
    for part, passage in zip(track(parts, "Encoding", len(texts)), tokens.passages, strict=True):
        vectors[passage] = part.reshape(-1, width)
    return standardise(vectors, tokens, config)


def standardise(vectors: numpy.ndarray, tokens: Tokens, config: TeacherConfig) -> numpy.ndarray:
    """Centre and scale each dimension, in place, as the vectors are large."""
    every = max(1, len(vectors) // config.scaling_sample)
    sample, weights = vectors[::every], tokens.rarity(config.damping)[::every]
    centre, spread = (weights / weights.sum()).astype("float32") @ sample, sample.std(axis=0)
    vectors -= centre
    vectors /= spread + 1e-6
    return vectors


def tok2vec_features(
    tok2vec: Model, tokens: Tokens, nlp: Language | None, config: TeacherConfig
) -> numpy.ndarray:
    """Return the vectors from which pu_ner estimates its priors.

    A transformer gives its frozen features, and any other layer its untrained output.
    """
    source = _behind_listener(tok2vec, nlp)
    if source.name == LAYER_NAME:
        return frozen_features(word_encoder(source), tokens, config)
    if hasattr(source, "transformer") and hasattr(source, "tokenizer"):
        encoder = TorchWordEncoder(source.tokenizer, source.transformer, WINDOW_PIECES)
        return frozen_features(encoder, tokens, config)
    vocab = Vocab() if nlp is None else nlp.vocab
    docs = (Doc(vocab, list(tokens.words[passage])) for passage in tokens.passages)
    parts = [
        source.ops.to_numpy(v) for batch in minibatch(docs, 128) for v in source.predict(batch)
    ]
    return standardise(numpy.concatenate(parts), tokens, config)


def _behind_listener(tok2vec: Model, nlp: Language | None) -> Model:
    listener = next((layer for layer in tok2vec.walk() if layer.name.endswith("-listener")), None)
    if listener is None:
        return tok2vec
    for _, pipe in nlp.pipeline if nlp else ():
        if listener in getattr(pipe, "listeners", ()):
            return pipe.model  # type: ignore[attr-defined]
    cause = "pu_ner cannot reach the component that it listens to, and so cannot estimate priors."
    raise InputError(cause, "Initialise the whole pipeline with nlp.initialize, or give priors.")
