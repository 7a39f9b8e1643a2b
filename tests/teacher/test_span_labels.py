import numpy
import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.labelling import share_of_names
from spacy_pu.teacher.span_labels import span_labels


def tokens_of(*sentences):
    """Each sentence is its words and their tags."""
    pairs = ((words.split(), tags.split()) for words, tags in sentences)
    return collect_tokens(Doc(Vocab(), words, ents=tags) for words, tags in pairs)


@pytest.fixture
def teams_and_towns():
    """The names' own vectors are noise, so only the word before one tells its label."""
    listed = [(f"in Town{n}", "O B-PLACE") for n in range(40)]
    listed += [(f"beat Club{n}", "O B-TEAM") for n in range(40)]
    tokens = tokens_of(*listed, ("in Leeds", "O O"), ("beat Derby", "O O"))
    features = numpy.random.default_rng(0).normal(size=(len(tokens), 4)).astype("float32")
    features[::2] = [[5 if word == "in" else -5] * 4 for word in tokens.words[::2]]
    return features, tokens, tokens.match_spans, [(161, 162, 2), (163, 164, 1)]


def test_a_new_name_gets_the_label_that_its_context_gives_the_hits(teams_and_towns):
    assert span_labels(*teams_and_towns, set(), TeacherConfig()) == [1, 2]


@pytest.mark.filterwarnings("error")
def test_a_certain_label_gives_no_warning(teams_and_towns):
    features, *rest = teams_and_towns
    features[160::2] *= 1000
    assert span_labels(features, *rest, set(), TeacherConfig()) == [1, 2]


def test_a_rejected_label_is_never_given(teams_and_towns):
    assert span_labels(*teams_and_towns, {(163, 164, 2)}, TeacherConfig()) == [1, 1]


def test_labels_stay_if_one_has_no_hit_to_learn_from(teams_and_towns):
    features, tokens, hits, new = teams_and_towns
    places = {hit for hit in hits if hit[2] == 1}
    assert span_labels(features, tokens, places, new, set(), TeacherConfig()) == [2, 1]


@pytest.mark.parametrize(
    ("name", "prior", "share"),
    [("Sea Holly", 0.5, 0.5), ("sea holly", 0.5, 0.45), ("sea holly", 0.22, 0.2)],
)
def test_only_common_nouns_have_neighbouring_kinds(name, prior, share):
    tokens = tokens_of((f"{name} grows on the dunes by the old pier", "B-P I-P" + " O" * 8))
    config = TeacherConfig(neighbouring_kinds=0.25)
    assert share_of_names(tokens, [prior], config) == pytest.approx(share)
