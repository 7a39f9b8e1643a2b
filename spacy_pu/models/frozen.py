"""Cached word vectors from a frozen encoder, for the priors and the teacher."""

import json
from functools import cache

import numpy
import torch

from spacy_pu.models.acceleration import cache_suffix, fastest_backend
from spacy_pu.models.backends import TorchBackend
from spacy_pu.models.cache import cached_vectors
from spacy_pu.models.linear import standardise
from spacy_pu.models.loading import fingerprint
from spacy_pu.models.tokens import Tokens
from spacy_pu.models.word_encoder import TorchWordEncoder, WordEncoder
from spacy_pu.progress import track


def frozen_features(encoder: TorchWordEncoder, tokens: Tokens) -> numpy.ndarray:
    module, tokenizer, width = encoder.module.eval(), encoder.tokenizer, encoder.backend.width
    # The last layer is specialised for the pre-training task; those below it know more of names.
    layers = [max(1, round(module.config.num_hidden_layers * share)) for share in (1 / 2, 5 / 6)]
    namespace = f"words-v1-{fingerprint(tokenizer, module)}{cache_suffix(module.device)}"

    @cache
    def frozen() -> WordEncoder:
        exact = TorchBackend(module, layers)
        backend = fastest_backend(exact, tokenizer, namespace, encoder.window)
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
    return standardise(vectors, tokens)
