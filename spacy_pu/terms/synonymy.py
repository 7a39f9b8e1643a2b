"""Counting what a terminology's synonyms do with their words.

Nothing here depends on the order of the list.
"""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from os.path import commonprefix

from spacy_pu.terms.bags import Bags
from spacy_pu.terms.languages import EMPTY_TAGS, Grammar
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import is_marker, is_modifying, split_qualifier

Names = Mapping[str, Collection[str]]  # the concepts that each one-word name names exactly
Synonyms = Sequence[Sequence[set[str]]]  # for each concept, the words of each name, fewest first
Pair = tuple[str, str]

MIN_STEM = 4
MAX_ENDING = 5
MAX_PREFIX = 6
MIN_EVIDENCE = 3  # concepts that must show a pattern
MIN_SWAP_SHARE = 0.1  # of the concepts that use a word, for its substitute
MIN_TAG_SHARE = 0.01  # of all concepts
MIN_COMMA_SHARE = 0.25  # of the names with a comma: the ends of inverted names vary
MAX_CONCEPTS = 20_000  # to learn from
MAX_SYNONYMS = 12  # of each
_SPECIFIED = re.compile("spe[cz]if|pr[eé]cis|[ck]lass?if")  # as in `sin especificar`


def names_of_one_word(bags: Bags) -> Names:
    """The terms whose bag is one word."""
    words, names = bags.words, dict[str, list[str]]()
    [rows] = (words.sizes == 1).nonzero()
    for row, word in zip(rows.tolist(), words.items[words.starts[rows]].tolist(), strict=True):
        term, ids = bags.terms[row], names.setdefault(words.values[word], [])
        if term.id and not term.kind:
            ids.append(term.id)
    return names


def synonyms_of(bags: Bags) -> Synonyms:
    """The exact names of the concepts that have several, or of a fixed sample of those."""
    by_id: defaultdict[str, dict[int, int]] = defaultdict(dict)  # a row for each distinct bag
    for row, term in enumerate(bags.terms):
        if term.id and not term.kind:
            by_id[term.id][bags.words.keys.item(row)] = row
    concepts = [concept for concept, rows in by_id.items() if len(rows) > 1]
    if len(concepts) > MAX_CONCEPTS:
        concepts.sort(key=lambda concept: (zlib.crc32(concept.encode(errors="replace")), concept))
    synonyms = []
    for concept in concepts[:MAX_CONCEPTS]:
        names = sorted([" ".join(sorted(bags.words[row])) for row in by_id[concept].values()])
        synonyms.append([set(name.split()) for name in sorted(names, key=len)[:MAX_SYNONYMS]])
    return synonyms


def are_apart(names: Names, one: str, other: str) -> bool:
    """Whether two words are the names of different concepts."""
    if one not in names or other not in names:
        return False
    return bool(names[one] and names[other]) and set(names[one]).isdisjoint(names[other])


def swapped_endings(names: Names, synonyms: Synonyms, caution: int) -> tuple[set[Pair], set[Pair]]:
    """The pairs of endings that synonyms swap far oftener than they tell two concepts apart.

    And those pairs again, with the noun's ending first: the one that names of one word have.
    These need `caution` times the evidence.
    """
    counts, alone = Counter[Pair](), Counter[Pair]()
    for one, other in {pair for its in synonyms for pair in _on_one_stem(set().union(*its))}:
        if endings := _endings(one, other):
            counts[endings] += 1
            alone[endings] += one in names
            alone[endings[::-1]] += other in names
    for one, other in _on_one_stem(names) if counts else ():
        if (endings := _endings(one, other)) and endings in counts and are_apart(names, one, other):
            counts[endings] -= 1
    # A longer list has more pairs by chance: 3 stems are enough for 100 concepts, 10 for 10,000.
    least = max(MIN_EVIDENCE, int(math.log2(len(synonyms) + 1)) - MIN_EVIDENCE)
    pairs = {pair for pair, count in counts.items() if count >= least}
    return pairs, {
        pair for pair, n in alone.items() if n >= max(caution * least, alone[pair[::-1]])
    }


def _on_one_stem(words: Iterable[str]) -> list[Pair]:
    """The pairs of words that share most of their letters and are near in the alphabet."""
    pairs, ordered = [], sorted(words)
    for at, (one, following) in enumerate(pairwise(ordered), 1):
        if one[:MIN_STEM] == following[:MIN_STEM]:
            stem = one[: max(MIN_STEM, len(one) - MAX_ENDING)]
            pairs += [(one, two) for two in ordered[at : at + MAX_SYNONYMS] if two.startswith(stem)]
    return pairs


def _endings(one: str, other: str) -> Pair | None:
    stem = len(one) if other.startswith(one) else len(commonprefix([one, other]))
    return (one[stem:], other[stem:]) if len(other) - stem <= MAX_ENDING and one.isalpha() else None


def substitutes(synonyms: Synonyms, ignored: frozenset[str]) -> list[Pair]:
    """The words that often take each other's place, like `renal` and `kidney`."""
    counts, uses = Counter[frozenset[str]](), Counter[str]()
    for concept in synonyms:
        bags = [frozenset(words - ignored) for words in concept if len(words) > 1]
        uses.update(set().union(*bags))
        differences = {
            one ^ other for one, other in combinations(bags, 2) if len(one) == len(other)
        }
        counts.update([words for words in differences if len(words) == 2])
    return [
        (one, other)
        for (one, other), count in counts.items()
        if count >= MIN_EVIDENCE and count >= MIN_SWAP_SHARE * max(uses[one], uses[other])
    ]


def dropped_words(synonyms: Synonyms, is_stop_word: Callable[[str], bool]) -> list[str]:
    """The stop words that are all that sets a name apart from its synonym, in several concepts."""
    counts = Counter[str]()
    for concept in synonyms:
        extra = (other - one for one, other in combinations(concept, 2) if one < other)
        counts.update({word for words in extra if all(map(is_stop_word, words)) for word in words})
    return [word for word, count in counts.items() if count >= MIN_EVIDENCE]


def contrasting_prefixes(names: Names) -> set[str]:
    """What turns one concept's name into another's, as `hemi` does, and is no name itself."""
    words = {word for word in names if len(word) > MIN_STEM and word.isalpha()}
    counts = Counter(
        word[:at]
        for word in filter(names.get, words)
        for at in range(3, MAX_PREFIX + 1)
        if word[at:] in words and are_apart(names, word, word[at:])
    )
    return {one for one, n in counts.items() if n >= MIN_EVIDENCE and not is_marker(one)} - words


def appended_tags(
    terms: Sequence[Term], grammar: Grammar, is_adjective: Callable[[str], bool]
) -> frozenset[str]:
    """What a list appends to many names, in brackets or after a comma, to no effect.

    The end of an inverted name, like `Fever, Viral`, is no tag. It is capitalised or an adjective,
    opens other names, stands in contrast to another end, or is one of many.
    """
    in_brackets, after_comma = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for name in [term.text for term in terms]:
        if (")" in name or "]" in name) and (split := split_qualifier(name)):
            name = split[0]
            in_brackets[split[1].lower()].add(name)
        if ", " in name:
            bare, _, tag = name.rpartition(", ")
            after_comma[tag].add(bare)
    if not (in_brackets or after_comma):
        return frozenset(EMPTY_TAGS)
    least = max(MIN_EVIDENCE, MIN_TAG_SHARE * len({term.id or term.text for term in terms}))
    tags = {tag for tag, names in in_brackets.items() if len(names) >= least}
    least = max(least, MIN_COMMA_SHARE * sum(map(len, after_comma.values())))
    for tag, names in after_comma.items():
        is_inverted = tag.istitle() or is_adjective(tag) or is_modifying(tag)
        if len(names) >= least and (not is_inverted or _SPECIFIED.search(tag.lower())):
            contrasts = names & set().union(
                *(its for its in after_comma.values() if its is not names)
            )
            openers = sum(term.text.lower().startswith(f"{tag.lower()} ") for term in terms)
            if 2 * max(len(contrasts), openers) < len(names):
                tags.add(tag.lower())
    return EMPTY_TAGS | {tag for tag in tags if not _narrows(tag, grammar)}


def _narrows(tag: str, grammar: Grammar) -> bool:
    """Whether it says something of a name, as `acute`, `type 2` and `with hemorrhage` do."""
    words = tag.split() or [tag]
    is_phrase = words[0] in f"{grammar.function_words} {grammar.relations}".split()
    says_something = is_phrase or tag in grammar.modifiers.split() or any(map(is_marker, words))
    return says_something and not _SPECIFIED.search(tag)
