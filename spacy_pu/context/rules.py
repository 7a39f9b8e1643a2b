"""Context rules: reading them from a table, and indexing their cues."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice, product
from pathlib import Path
from typing import NamedTuple

from ahocorasick import Automaton

from spacy_pu.errors import InputError
from spacy_pu.io.pages import listed
from spacy_pu.io.tables import column_key, is_workbook, read_delimited, read_workbook
from spacy_pu.io.text import TextFile
from spacy_pu.text import folded_units

FLAGS = ("negated", "uncertain", "historical", "hypothetical", "family")
MARKING_SCOPES = ("forward", "backward", "next", "previous", "answer", "adjacent")
SCOPES = (
    *MARKING_SCOPES,
    *(
        "heading",
        "section end",
        "subject",
        "stop",
        "verb",
        "preposition",
        "separator",
        "filler",
        "ignore",
    ),
    "define",
)
MAX_PHRASES = 100_000

Phrase = tuple[str, ...]
Roles = Mapping[str, frozenset[str]]  # for each scope, the flags that it holds for

_CUE_COLUMNS = ("cue", "cues", "phrase", "literal", "trigger")
_FLAG_COLUMNS = ("flag", "flags", "category")
_SCOPE_COLUMNS = ("scope", "direction")
_OTHER_SPELLINGS = {  # medspaCy's
    "negated existence": "negated",
    "possible existence": "uncertain",
    "bidirectional": "both",
    "terminate": "stop",
    "pseudo": "ignore",
}
_WORD_LIST = re.compile(r"<(\w+)>")


class Rule(NamedTuple):
    """A cue, with the flag that it sets or bounds, and its scope. An empty flag means every one."""

    cue: str
    flag: str
    scope: str


def read_rules(path: Path, encoding: str | None = None) -> list[Rule]:
    """Read a table with the columns cue, flag and scope. Without a scope, a cue looks forward."""

    def is_header(keys: set[str]) -> bool:
        return not (keys.isdisjoint(_CUE_COLUMNS) or keys.isdisjoint(_FLAG_COLUMNS))

    if is_workbook(path):
        table = read_workbook(path, is_header)
    else:
        table = read_delimited(TextFile(path, encoding), is_header)
    if table is None:
        cause = "This table has no columns named cue and flag."
        raise InputError(cause, "Give it the header: cue, flag, scope.", path)
    columns = [table.column(names) for names in (_CUE_COLUMNS, _FLAG_COLUMNS, _SCOPE_COLUMNS)]
    rules = []
    for line, cells in table.rows:
        try:
            rules += checked_rules(*("" if at is None else cells[at] for at in columns))
        except InputError as error:
            raise InputError(error.cause, error.remedy, path, line) from None
    if not rules:
        raise InputError("This table has no rules.", "Write one under its header.", path)
    return rules


def checked_rules(cue: str, flag: str = "", scope: str = "") -> list[Rule]:
    """The rules of one row, which may name several flags, or the scope `both`."""
    scope = _OTHER_SPELLINGS.get(column_key(scope), column_key(scope)) or "forward"
    if not (cue := cue.strip()):
        raise InputError("This rule has no cue.", "Write its words, or delete it.")
    if scope not in (*SCOPES, "both"):
        raise InputError(f"There is no scope {scope!r}.", f"Use one of: both, {', '.join(SCOPES)}.")
    if scope == "define":
        return [Rule(cue, flag.strip(), scope)]
    names = [column_key(name).removeprefix("is ") for name in re.split("[,;|]", flag)]
    flags = [_OTHER_SPELLINGS.get(name, name) for name in names if name]
    if set(flags) - set(FLAGS) or not flags and scope in (*MARKING_SCOPES, "both"):
        cause = f"There is no flag {flag.strip()!r}." if flags else f"The cue {cue!r} has no flag."
        raise InputError(cause, f"The flags are {listed(FLAGS)}.")
    scopes = ["forward", "backward"] if scope == "both" else [scope]
    return [Rule(cue, *pair) for pair in product(flags or [""], scopes)]


@cache
def built_in_rules(lang: str) -> tuple[Rule, ...]:
    """The rules that come with spacy-pu. Only English has any."""
    return tuple(read_rules(Path(__file__).with_name("en.tsv"))) if lang == "en" else ()


class CueIndex:
    """The roles of each phrase. A later set of rules replaces what earlier ones say of a phrase.

    headings: the flags of each heading, which may be none.
    word_lists: the phrases that each `<name>` stands for.
    prefixes: the phrases' first words, first two words and so on.
    """

    def __init__(self, *rule_sets: Iterable[Rule]) -> None:
        self.roles: dict[Phrase, Roles] = {}
        self.headings: dict[Phrase, frozenset[str]] = {}
        self.word_lists: dict[str, list[Phrase]] = {}
        for rules in rule_sets:
            self._add(list(rules))
        self.prefixes = {phrase[:n] for phrase in self.roles for n in range(1, len(phrase) + 1)}
        self._cues = Automaton()
        for phrase, roles in self.roles.items():
            if not roles.keys().isdisjoint(MARKING_SCOPES):
                self._cues.add_word(f" {' '.join(phrase)} ", None)
        self._cues.make_automaton()

    def has_cue(self, text: str) -> bool:
        """Whether a text has a phrase that sets a flag. Most sentences need no closer reading."""
        return bool(self._cues) and any(self._cues.iter(f" {' '.join(folded_units(text))} "))

    def _add(self, rules: list[Rule]) -> None:
        roles: defaultdict[Phrase, dict[str, frozenset[str]]] = defaultdict(dict)
        headings: defaultdict[Phrase, frozenset[str]] = defaultdict(frozenset)
        for cue, flag, scope in sorted(rules, key=lambda rule: rule.scope != "define"):
            phrases = list(islice(self._phrases(cue), MAX_PHRASES + 1))
            if len(phrases) + len(roles) + len(headings) > MAX_PHRASES:
                cause = f"With the cue {cue[:60]!r}, the rules have over {MAX_PHRASES:,} phrases."
                raise InputError(cause, "Give it fewer alternatives.")
            if scope == "define":
                self.word_lists[flag] = [*self.word_lists.get(flag, ()), *phrases]
            elif scope == "heading":
                headings |= {p: headings[p].union([flag] if flag else []) for p in phrases}
            else:
                flags = frozenset([flag] if flag else FLAGS)
                for own in map(roles.__getitem__, phrases):
                    own[scope] = own[scope] | flags if scope in own else flags
        self.roles |= roles
        self.headings |= headings

    def _phrases(self, cue: str) -> Iterator[Phrase]:
        """Expand a cue: `a|b` is either word, `a|` is optional, and `<name>` is a defined list."""
        slots = [[p for word in slot.split("|") for p in self._words(word)] for slot in cue.split()]
        return filter(None, (tuple(chain(*choice)) for choice in product(*slots)))

    def _words(self, word: str) -> list[Phrase]:
        if not (name := _WORD_LIST.fullmatch(word)):
            return [tuple(folded_units(word.replace("_", " ")))]
        if name[1] not in self.word_lists:
            remedy = f"Add a row with the scope define, and {name[1]} as its flag."
            raise InputError(f"The list {word} is not defined.", remedy)
        return self.word_lists[name[1]]
