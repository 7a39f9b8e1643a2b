"""The arrays behind the word index, against plain lists."""

import random

import numpy
import pytest

from spacy_pu.terms.index import WordIndex
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.rows import Groups, Rows
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term

WORDS = ["fever", "fevers", "Marsh", "of", "the", "a", "s", "IL-6", "β", "né", "2", "(x)", "AS"]


def phrases(chance, count, most):
    return [" ".join(chance.choices(WORDS, k=chance.randint(1, most))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_rows_behave_as_lists(seed):
    texts = phrases(random.Random(seed), 60, 3)
    more = [["new", "a"], [], ["a", "new"]]
    rows = Rows.split(texts).flat_map(lambda word: list(word[1:])).plus(more)
    lists = [[letter for word in text.split() for letter in word[1:]] for text in texts] + more
    assert [rows[at] for at in range(len(rows))] == lists
    assert rows.sums(rows.where(str.isalpha)).tolist() == [sum(map(str.isalpha, r)) for r in lists]
    for one, key in zip(lists, rows.keys, strict=True):
        assert (rows.keys == key).tolist() == [sorted(one) == sorted(other) for other in lists]
    groups = Groups(rows.items, rows.owners, len(rows.values))
    for number, value in enumerate(rows.values):
        assert groups[number] == [at for at, row in enumerate(lists) for v in row if v == value]
    assert Groups(numpy.zeros(0, int), numpy.zeros(0, int), 1)[0] == []


@pytest.mark.parametrize("seed", range(20))
def test_the_index_misses_no_name_that_the_automaton_leaves_to_it(seed, monkeypatch):
    chance = random.Random(seed)
    terms = [Term(text, "X") for text in phrases(chance, 40, 3)]
    texts = phrases(chance, 30, 20)

    def hits():
        matcher = TermMatcher(MatchRules(case="fold", variants=True, common_nouns=("X",)))
        matcher.add(terms, check=False)
        return [matcher.candidates(text) for text in texts]

    found = hits()
    monkeypatch.setattr(WordIndex, "unsure_terms", lambda index: terms)
    assert any(found)
    assert found == hits()
