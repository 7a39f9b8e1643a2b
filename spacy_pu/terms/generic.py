"""Generic concepts: the roots and headings of a terminology, which name nothing in particular."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import plural, variant_key

MIN_LARGE = 50  # concepts; shares of fewer say little
MIN_SHARE_BELOW = 1 / 2
MIN_SHARE_BELOW_LARGE_ROOT = 1 / 4  # an ontology may have a few roots
MIN_SHARE_HEADED = 1 / 10
_MANY = 8
_STEM_LETTERS = 4
_MAX_VISITS = 30  # for each concept, which keeps the search linear on any graph


def concept_of(term: Term) -> str:
    """A term's id or, in a list without ids, a key that its variants share."""
    return term.id or f"{term.label}\t{variant_key(term.text)}"


class HeadWords:
    """The words that a list's names are built on, like `fever` in `marsh fever`.

    Languages differ in which end of a name that is. It is the one with fewer different words.
    """

    def __init__(self, terms: Iterable[Term]) -> None:
        self.single: list[Term] = []  # the names of one word
        phrases, firsts, lasts = [], [], []
        for term in terms:
            name = term.text.lower()
            if "," in name or "(" in name or "_" in name:
                head, _, rest = name.replace("_", " ").partition(" (")[0].partition(", ")
                name = f"{rest} {head}"  # `Fever, Marsh`
            if len(words := name.split()) > 1:
                phrases.append(term)
                firsts.append(words[0])
                lasts.append(words[-1])
            else:
                self.single.append(term)
        self._is_first = len(set(firsts)) < len(set(lasts))
        self._headed: defaultdict[str, list[Term]] = defaultdict(list)
        for word, term in zip(firsts if self._is_first else lasts, phrases, strict=True):
            self._headed[word].append(term)
        self._concepts: dict[tuple[str, str], set[str]] = {}

    def head_of(self, name: str) -> str:
        """The word that a name is built on."""
        return name.split()[0 if self._is_first else -1]

    def concepts(self, word: str, label: str) -> set[str]:
        """The label's concepts that have a name built on this word, in either number."""
        if (key := (word := word.lower(), label)) not in self._concepts:
            forms = {word, plural(word), variant_key(word)} & self._headed.keys()
            if not forms:  # not remembered, as any word of a text may be asked for
                return set()
            terms = (term for form in forms for term in self._headed[form])
            self._concepts[key] = {term.id or term.text for term in terms if term.label == label}
        return self._concepts[key]

    def frequent(self) -> Iterator[tuple[Term, str]]:
        """The names of one word on which many others are built, each with that word."""
        words = [word for word, terms in self._headed.items() if len(terms) >= MIN_LARGE / 2]
        forms = {form for word in words for form in (word, plural(word), variant_key(word))}
        for term in self.single:
            if (word := term.text.partition(" ")[0].lower()) in forms:
                yield term, word


class SpecificWords:
    """The familiar words that a terminology shows to be names, like `cancer` and unlike `drug`.

    Their concept has others below it, or is a leaf on whose name few others are built, or has a
    technical word for a name too: `neoplasm`.
    """

    def __init__(self, heads: HeadWords, hierarchy: Hierarchy, words: OrdinaryWords) -> None:
        self._heads, self._hierarchy, self._words = heads, hierarchy, words
        names = [(term.id, term.text.lower()) for term in heads.single if not term.text.isupper()]
        familiar = {concept for concept, name in names if concept and words.is_familiar(name)}
        self._technical: dict[str, set[str]] = {}
        for concept, name in names:
            if concept in familiar and name.isalpha() and not words.frequency(name):
                self._technical.setdefault(concept, set()).add(name[:_STEM_LETTERS])

    def has(self, word: str, terms: Iterable[Term]) -> bool:
        """Whether a lowercase word that matches these terms is one of them."""
        graph, stem = self._hierarchy, word[:_STEM_LETTERS]
        if not (graph.parents or self._technical):  # as in a list without ids
            return False
        return self._words.is_familiar(word) and all(
            term.id in graph.children
            or (term.id in graph.parents and len(self._heads.concepts(word, term.label)) < _MANY)
            or any(other != stem for other in self._technical.get(term.id, ()))
            for term in terms
        )


def generic_concepts(terms: Sequence[Term], heads: HeadWords, hierarchy: Hierarchy) -> set[str]:
    """The `concept_of` each generic term.

    A concept is generic if most of the terminology lies below it, or if its name is a word on
    which many names of other branches are built. Concepts that are left out count as well, so
    the head of a chosen branch is generic only if it is so in the whole terminology.
    """
    judged = {(concept_of(term), word, term.label) for term, word in heads.frequent()}
    if not (judged or hierarchy):
        return set()
    labels = {term.id or term.text: term.label for term in terms}
    sizes = Counter(labels.values())
    unlisted = hierarchy.names.keys() - labels.keys()
    left_out = sum(one in hierarchy.parents or one in hierarchy.children for one in unlisted)
    generic = set(_covering(hierarchy, labels, sizes, left_out)).intersection(labels)
    for concept, word, label in judged:
        headed = heads.concepts(word, label)
        below = hierarchy.descendants(concept) if concept in hierarchy.children else []
        foreign = len(headed) - len(headed.intersection(below))
        is_large_root = len(below) >= MIN_LARGE and concept not in hierarchy.parents
        if (
            len(headed) >= max(MIN_LARGE, MIN_SHARE_HEADED * (sizes[label] + left_out))
            or foreign >= max(MIN_LARGE, MIN_SHARE_HEADED * sizes[label])
            or (is_large_root and foreign >= max(MIN_LARGE, len(headed) / 2))
        ):
            generic.add(concept)
    return generic


def _covering(
    hierarchy: Hierarchy, labels: dict[str, str], sizes: Counter[str], left_out: int
) -> Iterator[str]:
    """The concepts with most of their labels' concepts below them, from the roots down."""
    visits = _MAX_VISITS * (len(labels) + left_out)
    queue, seen = [(root, 0) for root in hierarchy.roots], set()
    for concept, whole in queue:
        if visits < 0:
            return
        below = hierarchy.descendants(concept)
        visits -= len(below)
        is_root, is_large = not whole, len(below) >= MIN_LARGE
        whole = whole or left_out + sum(
            sizes[label] for label in {*map(labels.get, below)} if label
        )
        least = MIN_SHARE_BELOW_LARGE_ROOT if is_root and is_large else MIN_SHARE_BELOW
        if len(below) > least * whole and (
            is_large or (is_root and not _is_in_every_name(concept, below, hierarchy))
        ):
            yield concept
            children = [one for one in hierarchy.children.get(concept, ()) if one not in seen]
            seen.update(children)
            queue += [(child, whole) for child in children]


def _is_in_every_name(concept: str, below: list[str], hierarchy: Hierarchy) -> bool:
    """Whether a small tree holds only varieties of its root, like those of `diabetes`."""
    name = hierarchy.name(concept).lower().removesuffix("s")
    return all(name in hierarchy.name(one).lower() for one in below)
