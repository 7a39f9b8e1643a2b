"""The vectors from which pu_ner estimates its priors, whatever its tok2vec is."""

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_pu.errors import InputError
from spacy_pu.models.frozen import frozen_features
from spacy_pu.models.linear import standardise
from spacy_pu.models.tokens import Tokens
from spacy_pu.models.transformer import WINDOW_PIECES, word_encoder
from spacy_pu.models.word_encoder import TorchWordEncoder


def prior_features(tok2vec: Model, tokens: Tokens, nlp: Language | None) -> numpy.ndarray:
    """A transformer gives its cached middle layers, and any other layer its untrained output."""
    source = _behind_listener(tok2vec, nlp)
    if source.name == "spacy_pu.transformer_encoder":
        return frozen_features(word_encoder(source), tokens)
    if hasattr(source, "transformer") and hasattr(source, "tokenizer"):
        encoder = TorchWordEncoder(source.tokenizer, source.transformer, WINDOW_PIECES)
        return frozen_features(encoder, tokens)
    vocab = Vocab() if nlp is None else nlp.vocab
    docs = (Doc(vocab, list(tokens.words[passage])) for passage in tokens.passages)
    parts = [
        source.ops.to_numpy(v) for batch in minibatch(docs, 128) for v in source.predict(batch)
    ]
    return standardise(numpy.concatenate(parts), tokens)


def _behind_listener(tok2vec: Model, nlp: Language | None) -> Model:
    listener = next((layer for layer in tok2vec.walk() if layer.name.endswith("-listener")), None)
    if listener is None:
        return tok2vec
    for _, pipe in nlp.pipeline if nlp else ():
        if listener in getattr(pipe, "listeners", ()):
            return pipe.model  # type: ignore[attr-defined]
    cause = "pu_ner cannot reach the component that it listens to, and so cannot estimate priors."
    raise InputError(cause, "Initialise the whole pipeline with nlp.initialize, or give priors.")
