"""Telling XML by its root element, and reporting malformed XML. Nothing external is loaded."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ErrorString, ExpatError

from spacy_pu.errors import InputError, first_line
from spacy_pu.io.files import suffix_of
from spacy_pu.io.text import TextFile

_OPENING = re.compile(r"""\s*<(\?xml|!--|!doctype|html|[\w:]+\s+[\w:]+=["'])""", re.IGNORECASE)
_COMMENT_OR_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z][\w.-]*)[\s/>]", re.DOTALL)


def root_element(file: TextFile) -> str:
    """Return the name of the root element without its prefix, or "" if the file is not markup."""
    head = file.head.lstrip()
    root = next((tag[1] for tag in _COMMENT_OR_TAG.finditer(head) if tag[1]), "")
    # A name in a plain list may open with <i> or <b>.
    is_bare = len(root) > 3 and head.startswith("<") and not re.match(r"<[^\s<>]*://", head)
    is_named = suffix_of(file.path) in (".xml", ".html", ".htm")
    return root if is_bare or is_named or _OPENING.match(head) else ""


@contextmanager
def xml_errors(path: Path) -> Iterator[None]:
    """Turn the XML parser's errors into an InputError."""
    remedy = "Download or export it again."
    try:
        yield
    except InputError:
        raise
    except (ExpatError, ParseError) as error:
        line = error.lineno if isinstance(error, ExpatError) else error.position[0]
        cause = f"This XML is cut off or damaged ({ErrorString(error.code)})."
        raise InputError(cause, remedy, path, line) from None
    except (LookupError, ValueError) as error:
        cause = f"This XML's declared encoding cannot be read ({first_line(error)})."
        raise InputError(cause, "Save it as UTF-8.", path, 1) from None
