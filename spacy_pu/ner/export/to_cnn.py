"""Distillation: a small CNN learns from what the pipeline tags."""

from collections import defaultdict
from collections.abc import Sequence

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Adam, fix_random_seed, set_dropout_rate

from spacy_pu.ner.export.copies import agreement, tagger_of, with_tok2vec
from spacy_pu.ner.training.batches import Lesson, Lessons
from spacy_pu.ner.training.teacher import IGNORED
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.progress import track
from spacy_pu.risks.base import cross_entropy, sigmoid, softmax

_TOK2VEC = {
    "@architectures": "spacy.Tok2Vec.v2",
    "embed": {
        "@architectures": "spacy.MultiHashEmbed.v2",
        "width": 64,
        "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
        "rows": [20000, 1000, 5000, 2500],
        "include_static_vectors": False,
    },
    "encode": {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": 64,
        "depth": 2,
        "window_size": 1,
        "maxout_pieces": 2,
    },
}
_BATCH_WORDS = 1000
_PASSES, _MOST_STEPS = 10, 6000
_FEWEST_STEPS = 100
_LEARNING_RATE = 0.004
_DROPOUT = 0.1
_CHECK_EVERY = 20  # one passage in this many is kept from training, to measure agreement on
_DISGUISED_SHARE = 0.15


def to_cnn(nlp: Language, tagged: Sequence[Doc], seed: int) -> tuple[Language, dict[str, float]]:
    fix_random_seed(seed)
    original, copy = tagger_of(nlp), with_tok2vec(nlp, _TOK2VEC)
    tagger = tagger_of(copy)
    tagger.start_from({label: original.priors[label] for label in original.labels})
    taught = [doc for at, doc in enumerate(tagged) if at % _CHECK_EVERY != 1]
    tokens = collect_tokens(taught, tagger.labels)
    lessons = Lessons(tokens, tokens.classes, min(_BATCH_WORDS, len(tokens)), seed)
    steps = int(numpy.clip(_PASSES * len(tokens) // _BATCH_WORDS, _FEWEST_STEPS, _MOST_STEPS))
    disguise = _Disguise(tokens.words, seed)
    optimizer = Adam(L2=0.01, use_averages=False)
    set_dropout_rate(tagger.model, _DROPOUT)
    for step in track(range(steps), "Distilling"):
        optimizer.learn_rate = _LEARNING_RATE * (1 - step / steps)
        batch = lessons.batch(step)
        _backprop(tagger, [Doc(tagger.vocab, disguise(one.words)) for one in batch], batch)
        tagger.model.finish_update(optimizer)
    return copy, {"cnn": agreement(copy, tagged[1::_CHECK_EVERY] or tagged)}


def _backprop(tagger: PuNer, docs: list[Doc], batch: list[Lesson]) -> None:
    output, backprop = tagger.model.begin_update(docs)
    logits = tagger.model.ops.to_numpy(output)
    classes = numpy.concatenate([lesson.classes for lesson in batch])
    continues = numpy.concatenate([lesson.continues for lesson in batch])
    labelling = cross_entropy(softmax(logits[:, :-1]), classes, numpy.ones(len(classes))).gradient
    joining = (sigmoid(logits[:, -1]) - continues) * (continues != IGNORED)
    backprop(tagger.model.ops.asarray2f(numpy.column_stack([labelling, joining]) / len(docs)))


class _Disguise:
    """Gives some words the middle of another word, so that the CNN learns to read unknown ones."""

    def __init__(self, words: Sequence[str], seed: int) -> None:
        self._random = numpy.random.default_rng(seed)
        self._middles = defaultdict(list)
        for word in dict.fromkeys(words):
            if self._fits(word):
                self._middles[word.isupper()].append(word[1:3])

    def __call__(self, words: list[str]) -> list[str]:
        words = list(words)
        for at in numpy.flatnonzero(self._random.random(len(words)) < _DISGUISED_SHARE):
            if self._fits(word := words[at]):
                middles = self._middles[word.isupper()][:50]
                words[at] = word[0] + middles[self._random.integers(len(middles))] + word[-3:]
        return words

    @staticmethod
    def _fits(word: str) -> bool:
        return len(word) > 3 and word.isalpha()
