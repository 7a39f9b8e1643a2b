"""A frozen encoder's vectors, for the priors and the teacher."""

import json

import numpy
import torch

from spacy_pu.cache import cached_vectors
from spacy_pu.models.linear import standardise
from spacy_pu.models.loading import fingerprint
from spacy_pu.models.words import WordEncoder
from spacy_pu.tokens import Tokens


def frozen_features(encoder: WordEncoder, tokens: Tokens) -> numpy.ndarray:
    # The last layer is specialised for the pre-training task; those below it know more of names.
    depth = encoder.module.config.num_hidden_layers
    layers = [max(1, round(depth * share)) for share in (1 / 2, 5 / 6)]

    def encode(texts: list[str]) -> list[numpy.ndarray]:
        passages = [json.loads(text) for text in texts]
        with torch.inference_mode():
            vectors = encoder(passages, layers).cpu()
        return [part.numpy() for part in vectors.split([len(words) for words in passages])]

    encoder.module.eval()
    namespace = f"words-v1-{fingerprint(encoder.tokenizer, encoder.module)}"
    texts = [json.dumps(tokens.words[passage]) for passage in tokens.passages]
    vectors = numpy.empty((len(tokens), encoder.width), dtype="float32")
    parts = cached_vectors(namespace, texts, encode, "Encoding")
    for part, passage in zip(parts, tokens.passages, strict=True):
        vectors[passage] = part.reshape(-1, encoder.width)
    return standardise(vectors, tokens)
