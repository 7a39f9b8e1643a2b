"""Reading MeSH's descriptors and supplementary concepts as NLM ships them, in XML or ASCII."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from xml.etree.ElementTree import iterparse

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import open_binary
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Fact, Numbered
from spacy_pu.terms.formats.xml import root_element, xml_errors
from spacy_pu.terms.term import Term

CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Analytical, Diagnostic and Therapeutic Techniques, and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Anthropology, Education, Sociology, and Social Phenomena",
    "J": "Technology, Industry, and Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "V": "Publication Characteristics",
    "Z": "Geographicals",
}
# The label of each class of supplementary concepts, and the trees that hold its like.
_CLASSES = {
    "1": ("CHEMICAL", "D"),
    "2": ("PROTOCOL", "E"),
    "3": ("DISEASE", "CF"),
    "4": ("ORGANISM", "B"),
    "5": ("POPULATION", "M"),
    "6": ("ANATOMY", "A"),
}
_NEW_RECORD = "*NEWRECORD"
_MAPPED_TO = "HeadingMappedToList/HeadingMappedTo/DescriptorReferredTo/DescriptorUI"
_ID_AND_NAME = {
    "DescriptorRecord": ("DescriptorUI", "DescriptorName/String"),
    "SupplementalRecord": ("SupplementalRecordUI", "SupplementalRecordName/String"),
}


class _Record(NamedTuple):
    id: str
    names: list[str]  # the heading first
    tree_numbers: list[str]
    headings: list[str]  # the descriptors that a supplementary concept is mapped to
    kind: str = ""  # its SCRClass
    line: int | None = None


def is_mesh(file: TextFile) -> bool:
    """Whether the file opens as MeSH's XML or ASCII."""
    is_xml = root_element(file).removesuffix("Set") in _ID_AND_NAME
    return is_xml or file.head.lstrip().startswith(_NEW_RECORD)


def is_mesh_id(concept: str) -> bool:
    """Whether an id has the form of a descriptor's or a supplementary concept's."""
    return bool(re.fullmatch(r"(?i:mesh:)?[CD]\d{6}(\d{3})?", concept))


def read_mesh(file: TextFile, label: str) -> Numbered:
    """Yield headings, entry terms and each record's place in the tree.

    A supplementary concept is labelled by its class. If `label` names a class, only that is kept.
    """
    start = label.upper().removesuffix("S") if len(label) > 2 else "?"
    wanted = next((name for name, _ in _CLASSES.values() if name.startswith(start)), "")
    classes: Counter[str] = Counter()
    for record in _xml_records(file) if root_element(file) else _ascii_records(file):
        if not (record.id and record.names and record.names[0].strip()):
            cause = "A record lacks its id or its heading."
            raise InputError(cause, "Use the file as NLM ships it.", file.path, record.line)
        own, trees = _CLASSES.get(record.kind, ("", ""))
        classes[own] += 1
        is_other = bool(wanted and own and own != wanted)
        for name in filter(None, dict.fromkeys(map(str.strip, record.names))):
            yield record.line, Term(name, "" if is_other else own, record.id, excluded=is_other)
        facts = [Fact(record.id, "tree number", n.strip()) for n in record.tree_numbers]
        facts += [Fact(record.id, "parent", heading.strip("* ")) for heading in record.headings]
        # A disease may be mapped to the enzyme that it lacks, but is not a chemical.
        yield from ((record.line, fact) for fact in [*facts, Fact(record.id, "trees", trees)])
    del classes[""]
    if wanted:
        yield None, Counter({f"{k} record(s)": n for k, n in classes.items() if k != wanted})
    elif label and len(classes) > 1:
        cause = f"{label} is given to records of {len(classes)} classes: {', '.join(classes)}."
        warn(cause, file.path, remedy="Without LABEL=, each class is a label.", page_remedy="")


def _xml_records(file: TextFile) -> Iterator[_Record]:
    with open_binary(file.path) as binary, xml_errors(file.path):
        for _, element in iterparse(binary):
            if element.tag in _ID_AND_NAME:
                identifier, heading = (element.findtext(p, "") for p in _ID_AND_NAME[element.tag])
                names = element.iterfind("ConceptList/Concept/TermList/Term/String")
                trees = element.iterfind("TreeNumberList/TreeNumber")
                yield _Record(
                    identifier.strip(),
                    [heading, *(name.text or "" for name in names)],
                    [tree.text or "" for tree in trees],
                    [one.text or "" for one in element.iterfind(_MAPPED_TO)],
                    element.get("SCRClass", ""),
                )
                element.clear()


def _ascii_records(file: TextFile) -> Iterator[_Record]:
    fields: defaultdict[str, list[str]] = defaultdict(list)
    start = 1
    for number, line in chain(file.lines(), [(0, _NEW_RECORD)]):
        key, is_field, value = line.strip().partition(" = ")
        if is_field:
            fields[key].append(value.partition("|")[0])  # an entry term's attributes follow a bar
        elif key == _NEW_RECORD:
            if fields:
                heading = fields["MH"] or fields["NM"] or [""]
                names = [*heading, *fields["PRINT ENTRY"], *fields["ENTRY"], *fields["SY"]]
                mapped = [value.partition("/")[0] for value in fields["HM"]]  # less its qualifier
                yield _Record("".join(fields["UI"][:1]), names, fields["MN"], mapped, line=start)
            fields, start = defaultdict(list), number
