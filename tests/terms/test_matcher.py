import random
import re
from itertools import permutations

import pytest

from spacy_pu.terms.matcher import TermMatcher, leftmost_longest
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import plural


def find(terms, text, **settings):
    matcher = TermMatcher(**settings)
    matcher.add(Term(term, "X") for term in terms)
    return [(hit.start, hit.end) for hit in leftmost_longest(matcher.candidates(text))]


@pytest.mark.parametrize(
    ("terms", "text", "expected"),
    [
        (["factor Q"], "Serum lacked factor Q. Levels fell.", [(13, 21)]),
        (
            ["marsh fever"],
            "Marsh\r\nfever, marsh  fever and marsh\u00a0fever.",
            [(0, 12), (14, 26), (31, 42)],
        ),
        (["vrk2"], "VRK2b rose; vrk2g fell; VRK2 held.", [(24, 28)]),
        (["reed", "reed rash"], "reed rashly picked", [(0, 4)]),
        (["marsh", "acute marsh fever"], "acute marsh", [(6, 11)]),
        (["zorbamycin"], "İİ then zorbamycin", [(8, 18)]),
        (["strasse"], "ßß Straße ﬁn", [(3, 9)]),
        (["Crohn\u2019s disease"], "Crohn's disease", [(0, 15)]),
        (["Epstein\u2013Barr"], "Epstein-Barr", [(0, 12)]),
        (["Me\u0301nie\u0300re"], "Ménière", [(0, 7)]),
        (["café"], "cafe\u0301 or cafe", [(0, 5)]),
        (["cafe"], "cafe\u0301", []),
        (["5 - FU"], "after 5-FU", [(6, 10)]),
        (["zorbamycin"], "🧪zorba\u00admycin\u200b", [(1, 12)]),
        (["北京"], "我在北京工作", [(2, 4)]),
        (["a b", "b c d"], "a b c d", [(0, 3)]),
        ([], "anything", []),
        (["a"], "", []),
    ],
)
def test_hits(terms, text, expected):
    assert find(terms, text) == expected


@pytest.mark.parametrize(
    ("term", "text", "cases"),
    [
        ("WAS", "WAS", {"smart", "exact", "fold"}),
        ("WAS", "was", {"fold"}),
        ("WAS", "Was", {"fold"}),
        ("aspirin", "Aspirin", {"smart", "fold"}),
        ("Turkey", "TURKEY", {"smart", "fold"}),
        ("Turkey", "turkey", {"fold"}),
        ("Turner Syndrome", "Turner syndrome", {"smart", "fold"}),
        ("US Army", "us army", {"fold"}),
    ],
)
def test_case_rules(term, text, cases):
    assert {case for case in ("smart", "exact", "fold") if find([term], text, case=case)} == cases


@pytest.mark.parametrize(
    ("term", "plural"),
    [("reed rash", "reed rashes"), ("allergy", "allergies"), ("jay", "jays"), ("NSAID", "NSAIDs")],
)
def test_plurals_are_optional(term, plural):
    text = f"Two {plural} cleared."
    assert find([term], text, plurals=True) == [(4, 4 + len(plural))]
    assert find([term], text) == []


def test_a_listed_term_beats_another_terms_plural():
    matcher = TermMatcher(plurals=True)
    matcher.add([Term("aid", "THING"), Term("aids", "DISEASE")])
    assert [term.label for term in matcher.candidates("aids")[0].terms] == ["DISEASE"]


def brute_force(terms, text):
    def is_boundary(at):
        return at in (0, len(text)) or not (text[at - 1].isalnum() and text[at].isalnum())

    def canonical(part):
        return " ".join(part.casefold().replace("-", " - ").replace("🧪", " 🧪 ").split())

    def is_whole(start, end):
        """No layout is inside, and a last symbol does not open the next word."""
        part = text[start:end]
        opens = re.search(r".\s[-🧪]$", part, re.DOTALL) and text[end : end + 1].isalnum()
        return not (opens or re.search(r"\n *(\n|- )|\S {4,}\S", part))

    wanted, hits, start = {canonical(term) for term in terms}, [], 0
    while start < len(text):
        ends = [
            end
            for end in range(start + 1, len(text) + 1)
            if is_boundary(start) and is_boundary(end) and is_whole(start, end)
            if text[start:end] == text[start:end].strip() and canonical(text[start:end]) in wanted
        ]
        hits += [(start, max(ends))] if ends else []
        start = max(ends, default=start + 1)
    return hits


def test_agrees_with_brute_force():
    chance, alphabet, total = random.Random(0), "aAsßж1-🧪   \n", 0
    for _ in range(1000):
        terms = ["".join(chance.choices(alphabet, k=chance.randint(1, 4))) for _ in range(8)]
        terms = [" ".join(term.split()) for term in terms if term.strip()]
        text = "".join(chance.choices(alphabet, k=25))
        expected = brute_force(terms, text)
        assert find(terms, text, case="fold") == expected, (terms, text)
        total += len(expected)
    assert total > 1000


def test_a_last_letter_has_a_plural_only_as_a_capital():
    text = "This factor is one of two factor Is."
    assert find(["factor I"], text, case="fold", plurals=True) == [(26, 35)]


def test_anagrams_are_told_apart_by_their_order():
    words = ["reed", "marsh", "fen", "bog", "rash"]
    names = [" ".join(order) for order in permutations(words)]
    listed = set(names[::2])
    matcher = TermMatcher(variants=True, plurals=True, common_nouns=["X"])
    matcher.add(Term(name, "X") for name in listed)
    for name in names:
        found = [hit.terms[0].text for hit in matcher.candidates(plural(name))]
        assert found == [name] * (name in listed)


@pytest.mark.parametrize(
    ("name", "text", "in_order"),
    [
        ("rash, reed", "reed rashes", True),
        ("reed rashes", "reed rash", True),
        ("The (band)", "The", True),
        ("糖尿病 (disorder)", "糖尿病", True),
        ("rash of the skin", "skin rash", False),
    ],
)
def test_in_order_keeps_the_forms_and_numbers_of_a_name(name, text, in_order):
    settings = {"variants": True, "plurals": None, "common_nouns": ["X"]}
    assert find([name], text, in_order=True, **settings) == [(0, len(text))] * in_order
    assert find([name], text, **settings) == [(0, len(text))]
