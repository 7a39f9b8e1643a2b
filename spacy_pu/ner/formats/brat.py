"""Reading and writing brat's standoff format: NAME.txt, and its annotations in NAME.ann."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from pathlib import Path

from spacy_pu.context.rules import FLAGS
from spacy_pu.errors import InputError
from spacy_pu.io import limits
from spacy_pu.io.text import TextFile
from spacy_pu.ner.document import Document, Mention
from spacy_pu.ner.formats.offsets import DISCONTINUOUS, SpanChecker
from spacy_pu.ner.formats.tagged_text import TaggedText, flags_of, one_line, printable

BRAT_FOLDER = ".brat/"

_NO_DATABASE = "Concept:"  # brat wants DATABASE:ID
_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
_REFERENCE = re.compile(r"N\S*\s+\S+ (\S+) ([^\t]+)(?:\t.*)?")
_OVERLAPPING = re.compile(r"A\S*\s+Overlapping (\S+)\s*")
_OTHER = re.compile(r"([REAM#]\S*|\*)\s")  # relations, events, attributes and notes


def is_brat(path: Path) -> bool:
    """Whether this is a text with annotations beside it."""
    return path.suffix == ".txt" and path.with_suffix(".ann").is_file()


def text_file_of(annotations: Path) -> Path:
    """Return the text file that belongs to an .ann file, which must exist."""
    if not (path := annotations.with_suffix(".txt")).is_file():
        cause = f"These brat annotations have no {path.name} beside them."
        raise InputError(cause, "Put their text in the same folder.", annotations)
    return path


def read_brat(path: Path, encoding: str | None) -> Iterator[Document]:
    """Yield the text at `path` with its entities, and the ids that they are normalised to."""
    file = TextFile(path.with_suffix(".ann"), encoding)
    text = TextFile(path, encoding).read(limits.MAX_DOCUMENT_CHARACTERS)
    check = SpanChecker(file.path)
    mentions: list[tuple[str, Mention]] = []
    ids: dict[str, list[str]] = {}
    overlapping: set[str] = set()
    for number, line in file.lines():
        if entity := _ENTITY.fullmatch(line):
            name, label, offsets, quoted = entity.groups()
            parts = sorted([*map(int, part.split())] for part in offsets.split(";"))
            span = {"start": parts[0][0], "end": parts[-1][1], "label": label}
            if any(text[one[1] : other[0]].strip() for one, other in pairwise(parts)):
                check.repairs[DISCONTINUOUS] += 1
                quoted = None
            mentions.append((name, check(span | {"text": quoted or None}, text, number)))
        elif reference := _REFERENCE.fullmatch(line):
            ids.setdefault(reference[1], []).append(reference[2].removeprefix(_NO_DATABASE).strip())
        elif attribute := _OVERLAPPING.fullmatch(line):
            overlapping.add(attribute[1])
        elif line.strip() and not _OTHER.match(line):
            remedy = "Write an entity as T1, a tab, LABEL START END, a tab and its text."
            raise InputError(f"{line[:40]!r} is not a brat annotation.", remedy, file.path, number)
    document = Document(text, path=str(file.path), has_discontinuous=DISCONTINUOUS in check.repairs)
    for name, mention in mentions:
        document.add(mention, ids.get(name, ()), overlapping=name in overlapping)
    check.warn_of_repairs()
    yield document


def write_brat(folder: Path, records: Iterable[TaggedText]) -> None:
    """Write a pair of files for each document, and the labels in annotation.conf."""
    folder.mkdir()
    labels: set[str] = set()
    for number, record in enumerate(records, start=1):
        # The number keeps the corpus's order, and parts documents of one name.
        source = str(record.fields.get("source"))
        name = Path(source).stem if source.endswith((".txt", ".md")) else record.name(number)
        name = "" if name == str(number) else "-" + re.sub(r"[^\w-]+", "_", name)[:50]
        path, text = folder / f"{number:06}{name}.txt", printable(record.text)
        path.write_bytes(text.encode())
        path.with_suffix(".ann").write_bytes("".join(_annotation_lines(record, text)).encode())
        labels.update(_as_type(span["label"]) for span, _ in record.mentions())
    lines = ["[entities]", *sorted(labels), "[relations]", "[events]", "[attributes]"]
    lines += [*(f"{name.title()}\tArg:<ENTITY>" for name in ("overlapping", *FLAGS)), ""]
    (folder / "annotation.conf").write_bytes("\n".join(lines).encode())


def _annotation_lines(record: TaggedText, text: str) -> Iterator[str]:
    attributes = count(1)
    for number, (span, is_overlapping) in enumerate(record.mentions(), start=1):
        # brat cuts a span into fragments at its line ends.
        parts = list(re.compile(r"[^\r\n]+").finditer(text, span["start"], span["end"]))
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        quoted = one_line(" ".join(part[0] for part in parts))
        yield f"T{number}\t{_as_type(span['label'])} {offsets}\t{quoted}\n"
        if concept := one_line(span.get("id", "")):
            concept = concept if ":" in concept else _NO_DATABASE + concept
            name = one_line(span.get("name", quoted))
            yield f"N{number}\tReference T{number} {concept}\t{name}\n"
        for name in ["overlapping"] * is_overlapping + flags_of(span):
            yield f"A{next(attributes)}\t{name.title()} T{number}\n"


def _as_type(label: str) -> str:
    return "_".join(label.split())
