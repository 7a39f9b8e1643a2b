"""The batcher of the student and of the distilled CNN, with its two augmentations."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import registry

from spacy_pu.pipeline.docs import entity_array, untagged_copy, with_entities
from spacy_pu.pipeline.negatives import flags, user_rejections
from spacy_pu.teacher.record import TeacherRecord

MAX_SHARE_OF_NAMES_IN_LISTS = 0.2
MIN_BATCH_WORDS, MAX_BATCH_WORDS = 100, 200  # the default time budget gives 200 on two cores
WORDS_PER_BATCH_WORD = 75  # with this many words of text for each, 300 steps make four passes


@registry.batchers("spacy_pu.augmenting_batcher.v1")
def create_augmenting_batcher(
    size: int | None = None, name_lists: float = 1.0, oov_rate: float = 0.0
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of passages in random order, augmented anew in each epoch.

    size: the words in a batch, on average. By default as the teacher planned, or else 100 to 200,
        by the size of the corpus.
    name_lists: the names in each batch that are followed by others of their label. Prose rarely
        puts two side by side, but headlines and table rows do.
    oov_rate: the share of words that are respelled, so that a CNN learns to read unknown ones.
    """

    def batcher(stream: Iterable[Example]) -> Iterator[list[Example]]:
        examples = list(stream)
        total = sum(map(len, examples))
        words = size or TeacherRecord.from_docs(one.reference for one in examples).batch_words
        words = words or min(max(total // WORDS_PER_BATCH_WORD, MIN_BATCH_WORDS), MAX_BATCH_WORDS)
        count = int(numpy.clip(round(total / words), 1, len(examples)))
        augmenters: list[Callable[[Example], Example]] = [NameLists(examples, name_lists * count)]
        augmenters += [OovAugmenter(examples, oov_rate)] if oov_rate else []
        corrections = [example for example in examples if _has_negatives(example.reference)]
        for number in range(count):
            batch = examples[number::count]
            # Met only once, a user's correction would not move the model.
            batch += [random.choice(corrections)] if corrections else []
            for augment in augmenters:
                batch = list(map(augment, batch))
            yield batch

    return batcher


def _has_negatives(doc: Doc) -> bool:
    return bool(len(user_rejections(doc)) or flags(doc).get("complete"))


class NameLists:
    """Puts one to three other names of the same label after about `count` names of the corpus.

    Rare names are drawn as often as common ones, and half of those drawn have several tokens.
    Otherwise a model learns the common names' edges by heart, and cuts unknown names to pieces.
    """

    def __init__(self, examples: Sequence[Example], count: float) -> None:
        names = [name for example in examples for name in _isolated_entities(example.reference)]
        self._rate = min(count / max(len(names), 1), MAX_SHARE_OF_NAMES_IN_LISTS)
        self._pools: dict[str, dict[bool, list[Span]]] = defaultdict(dict)
        for name in {(name.label_, name.text.lower()): name for name in names}.values():
            self._pools[name.label_].setdefault(len(name) > 1, []).append(name)

    def __call__(self, example: Example) -> Example:
        """Return the example, with other names after some of its own."""
        doc, parts, start = example.reference, [], 0
        for name in _isolated_entities(doc):
            if random.random() < self._rate:
                pools = random.choices([*self._pools[name.label_].values()], k=random.randint(1, 3))
                parts += [doc[start : name.end], *map(random.choice, pools)]
                start = name.end
        if not parts:
            return example
        tokens = [token for part in [*parts, doc[start:]] for token in part]
        new = Doc(doc.vocab, [token.text for token in tokens])
        rows = [(token.ent_iob, token.ent_type) for token in tokens]
        with_entities(new, rows)
        return Example(untagged_copy(new, doc.vocab), new)


def _isolated_entities(doc: Doc) -> list[Span]:
    """The entities that touch no other, and so are likely to be whole names."""
    entities = doc.ents
    joints = {entity.start for entity in entities} & {entity.end for entity in entities}
    return [entity for entity in entities if joints.isdisjoint((entity.start, entity.end))]


class OovAugmenter:
    """Replaces the middle of some words by that of another word."""

    def __init__(self, examples: Sequence[Example], rate: float) -> None:
        self._rate = rate
        words = dict.fromkeys(token.text for example in examples[:200] for token in example.x)
        self._middles = [word[1:3] for word in words if _is_long_word(word)][:50] or ["an"]

    def __call__(self, example: Example) -> Example:
        """Return a copy of the example with some words respelled."""
        words = [self._respelled(token.text) for token in example.reference]
        new = Doc(example.reference.vocab, words)
        predicted = new.copy()
        with_entities(new, entity_array(example.reference))
        return Example(predicted, new)

    def _respelled(self, word: str) -> str:
        if random.random() >= self._rate or not _is_long_word(word):
            return word
        middle = random.choice(self._middles)
        return word[0] + (middle.upper() if word.isupper() else middle.lower()) + word[-3:]


def _is_long_word(word: str) -> bool:
    return len(word) > 3 and word.isalpha()
