import pickle

import numpy
import pytest
from spacy.ml.models import MultiHashEmbed
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import fix_random_seed

from spacy_pu import InputError
from spacy_pu.models.piece_embed import build_piece_embed, set_table
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder

WORDS = [["the", "bixburg", "dose", "the"], [], ["\n", "dose", "北京", "x" * 500]]


def empty_layer():
    fix_random_seed(0)
    return build_piece_embed(MultiHashEmbed(8, ["SHAPE"], [50], False), 8).initialize()


@pytest.fixture
def layer(encoder):
    set_table(layer := empty_layer(), word_encoder(build_transformer_encoder(encoder).initialize()))
    return layer


def docs():
    return [Doc(Vocab(), words) for words in WORDS]


def test_a_word_has_one_vector_in_any_batch_and_any_copy(layer):
    layer.predict(docs())
    for copy in (empty_layer().from_bytes(layer.to_bytes()), pickle.loads(pickle.dumps(layer))):
        for words, vectors in zip(WORDS, copy.predict(docs()), strict=True):
            alone = [layer.predict([Doc(Vocab(), [word])])[0][0] for word in words]
            assert vectors == pytest.approx(numpy.reshape(alone, (-1, 8)), abs=1e-4)


def test_words_of_one_shape_differ_by_their_pieces(layer):
    [[one, other]] = layer.predict([Doc(Vocab(), ["dose", "took"])])
    assert abs(one - other).max() > 0.1


def test_the_gradient_of_a_repeated_word_adds_up(layer):
    weights = [numpy.random.default_rng(0).normal(size=(len(w), 8)).astype("f") for w in WORDS]
    layer(docs(), is_train=True)[1](weights)

    def loss():
        return sum((v * w).sum() for v, w in zip(layer.predict(docs()), weights, strict=True))

    gains = [node for node in layer.walk() if node.name == "layernorm"]
    assert len(gains) == 2
    for node in gains:
        before = loss()
        node.get_param("G")[3] += 1
        assert loss() - before == pytest.approx(node.get_grad("G")[3], abs=1e-3)


def test_a_layer_without_a_table_says_where_to_get_one():
    with pytest.raises(InputError, match="export --format cnn"):
        empty_layer().predict(docs())
