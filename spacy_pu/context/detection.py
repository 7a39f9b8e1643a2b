"""Finding the flags of a text's mentions, each with the cue that sets it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from spacy_pu.context.rules import MARKING_SCOPES, CueIndex, Phrase
from spacy_pu.context.scopes import Scopes
from spacy_pu.context.sections import Section, find_sections
from spacy_pu.context.sentence import split_sentence
from spacy_pu.text import folded_units

Place = tuple[int, int]
Cues = dict[str, str]  # by flag

# Notes are often in lower case, so the next letter says nothing. A question mark before a word
# is a cue, and a number at the start of a line is a bullet.
_BREAK = re.compile(
    r"[.!?。！？\n](?:(?<=[。！？])|(?<=\n)[^\S\n]*\n|(?<=[.!])[\"'”’)\]]*(?=\s)"
    r"|(?<=\w\?)\s+(?=[A-Z][a-z]+ ))"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:dr|mrs?|ms|prof|st|figs?|vs|cf|ca|approx|al|pt|hx|spp?|\w\.\w)"
    r"|(?-i:\b[CEHKMPS])|\n *\d+)\Z",  # the initial of a genus, or the number of a list's item
    re.IGNORECASE,
)


def find_context(
    text: str,
    mentions: Sequence[Place],
    index: CueIndex,
    is_foreign: Callable[[Place, str], bool],
) -> dict[Place, Cues]:
    """Return the cues of the mentions that have any. `mentions` are sorted.

    is_foreign: whether a word inside a mention is no part of its concept's name, as `normal` is
        in a `normal palate` that was linked to an abnormality.
    """
    found: defaultdict[Place, Cues] = defaultdict(dict)
    sections = find_sections(text, index)
    headings = {section.start: section.body for section in sections}
    for start, end, inside in _sentences(text, mentions, headings):
        sentence = text[start:end]
        if not index.has_cue(sentence):
            continue
        shifted = [(first - start, last - start) for first, last in inside]
        items = split_sentence(sentence, shifted, index)
        scopes = None
        for at, item in enumerate(items):
            for scope in item.roles and filter(item.roles.__contains__, MARKING_SCOPES):
                scopes, cue = (
                    scopes or Scopes(sentence, items, shifted),
                    sentence[item.start : item.end],
                )
                for flag in item.roles[scope]:
                    for number in scopes.reached(at, scope, flag):
                        found[inside[number]][flag] = cue
                    if scope == "adjacent" and item.name_end:
                        for place in _around(inside, start + item.start):
                            found[place] |= {flag: cue} if is_foreign(place, cue) else {}
    for section in sections:
        for place, flag in _in_section(text, section, mentions, index):
            found[place].setdefault(flag, text[section.start : section.body].strip(" \t\r\n#*_=-"))
    return {place: cues for place, cues in found.items() if cues}


def _sentences(
    text: str, mentions: Sequence[Place], headings: dict[int, int]
) -> Iterator[tuple[int, int, list[Place]]]:
    """Yield the ends and the mentions of each sentence that has any, without its heading."""
    breaks = [
        mark.end()
        for mark in _BREAK.finditer(text)
        if mark[0] != "." or not _ABBREVIATION.search(text, max(mark.start() - 7, 0), mark.start())
    ]
    edges = sorted({0, *breaks, *headings, *headings.values(), len(text)})
    first = 0
    while first < len(mentions):
        start, end = edges[bisect_right(edges, mentions[first][0]) - 1], mentions[first][0] + 1
        last = first
        while last < len(mentions) and mentions[last][0] < end:
            end = edges[bisect_left(edges, max(end, mentions[last][1]))]
            last += 1
        if start not in headings:
            yield start, end, list(mentions[first:last])
        first = last


def _around(mentions: list[Place], offset: int) -> list[Place]:
    last = bisect_right(mentions, offset, key=lambda place: place[0])
    return [place for place in mentions[max(last - 8, 0) : last] if offset < place[1]]


def _in_section(
    text: str, section: Section, mentions: Sequence[Place], index: CueIndex
) -> Iterator[tuple[Place, str]]:
    """Yield each mention under a heading with each flag, until a phrase ends the section."""
    first, last = (bisect_left(mentions, (at,)) for at in (section.body, section.end))
    if first == last or not section.flags:
        return
    end, body, seen = section.end, text[section.body : section.end], set[Phrase]()
    for item in split_sentence(body, [], index):
        scopes = {scope for scope, flags in item.roles.items() if flags & section.flags}
        phrase = tuple(folded_units(body[item.start : item.end])) if scopes else ()
        # `She` is the patient, unless the section has named one of the list <she>.
        is_patient = "subject" in scopes and seen.isdisjoint(index.word_lists.get(phrase[0], ()))
        if is_patient or "section end" in scopes:
            end = section.body + item.start
            break
        seen.add(phrase)
    yield from product((place for place in mentions[first:last] if place[0] < end), section.flags)
