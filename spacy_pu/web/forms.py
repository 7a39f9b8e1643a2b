"""The types of the fields that several forms have. FastAPI validates them."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Form, UploadFile
from pydantic import AfterValidator, Field

from spacy_pu.errors import InputError

_MAX_NAME_BYTES = 200
_FOLDER_PREFIX = "spacy-pu-page-"
_FOLDER_IN_MESSAGE = rf"[/\\]{_FOLDER_PREFIX}\w+[/\\](\d+[/\\])?"

Trimmed = Annotated[str, AfterValidator(lambda text: text.replace("\r\n", "\n").strip())]
Index = Annotated[int, Field(ge=0, lt=2**31)]
FormText = Annotated[Trimmed, Form()]
FormIndex = Annotated[Index, Form()]
RequestId = Annotated[str | None, Form(alias="request")]  # makes a repeated post harmless


def temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """Make a folder for uploads or a download, which `without_folders` keeps out of messages."""
    return tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX, dir=_temporary_root())


def without_folders(message: str) -> str:
    """Return a message with uploads called by their names alone, as the user knows them."""
    return re.sub(re.escape(_temporary_root()) + _FOLDER_IN_MESSAGE, "", message)


def _temporary_root() -> str:
    return str(Path(tempfile.gettempdir()).resolve())


def _save_uploads(files: list[UploadFile] | None = None) -> Iterator[list[Path]]:
    with temporary_folder() as folder:
        paths = []
        for number, upload in enumerate(files or ()):
            if upload.filename:
                # A folder for each, as two uploads may have one name.
                paths.append(path := Path(folder, str(number), _safe_name(upload.filename)))
                path.parent.mkdir()
                with path.open("wb") as file:
                    shutil.copyfileobj(upload.file, file)
        if not paths:
            raise InputError("No file was chosen.", "Choose one, and try again.")
        yield paths


def _safe_name(name: str) -> str:
    name = re.sub(r'[\0-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1])
    name = name.encode(errors="replace")[-_MAX_NAME_BYTES:].decode(errors="ignore")
    return name if name.strip(". ") else "upload"


# The field `files`, saved under the files' own names until the action returns.
Uploads = Annotated[list[Path], Depends(_save_uploads, scope="function")]
