"""OBO ontologies.

obonet is not used: it builds the whole graph in memory, and reports no line numbers.
"""

import re
from collections import Counter
from collections.abc import Iterator

from spacy_pu.errors import InputError, warn
from spacy_pu.io.text import TextFile
from spacy_pu.terms.term import Term

_Stanza = list[tuple[int, str, str]]  # line, tag and value

_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(EXACT|BROAD|NARROW|RELATED)?', re.IGNORECASE)
# Chemical names end in braces too, but only a modifier has a space before and a = inside.
_TRAILER = re.compile(r'(\s+\{[\w:]+=".*\})?(\s+!.*)?$')
_ESCAPES = {"n": " ", "t": " ", "W": " "}


def looks_like_obo(file: TextFile) -> bool:
    return bool(re.search(r"(^|[\r\n])\s*(format-version:|\[Term\]\s+id:)", file.head))


def read_obo(file: TextFile, label: str) -> Iterator[tuple[int, Term]]:
    """Names and exact synonyms. Other synonyms name something else, and would teach wrong spans."""
    left_out: Counter[str] = Counter()
    for stanza in _term_stanzas(file):
        values = {tag: _TRAILER.sub("", v) for _, tag, v in stanza if tag in ("id", "is_obsolete")}
        if values.get("is_obsolete", "").lower() == "true":
            left_out["obsolete term(s)"] += 1
            continue
        for line, tag, value in stanza:
            if tag == "name":
                text, scope = _TRAILER.sub("", value), "EXACT"
            elif tag.endswith("synonym"):
                text, scope = _synonym(tag, value, file, line)
            else:
                continue
            if scope != "EXACT":
                left_out[f"{scope} synonym(s)"] += 1
            elif text.strip():
                text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
                yield line, Term(text, label, values.get("id", ""))
    if left_out:
        counts = ", ".join(f"{count} {kind}" for kind, count in sorted(left_out.items()))
        warn(f"Left out {counts}.", file.path)


def _synonym(tag: str, value: str, file: TextFile, line: int) -> tuple[str, str]:
    match = _SYNONYM.match(value)
    if match is None:
        remedy = 'Write it as synonym: "text" EXACT [].'
        raise InputError("This synonym is not in quotation marks.", remedy, file.path, line)
    # OBO 1.0 has the scope in the tag: exact_synonym.
    return match[1], (match[2] or tag.rpartition("_")[0] or "RELATED").upper()


def _term_stanzas(file: TextFile) -> Iterator[_Stanza]:
    stanza: _Stanza | None = None
    for number, line in file.lines():
        line = line.strip()
        if line.startswith("["):
            yield from [stanza] if stanza else []
            stanza = [] if line.lower().startswith("[term]") else None
        elif stanza is not None and not line.startswith("!"):
            tag, _, value = line.partition(":")
            stanza.append((number, tag.strip().lower(), value.strip()))
    yield from [stanza] if stanza else []
