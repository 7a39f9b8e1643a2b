"""The values of a query string or a posted form, checked as they are read."""

import math
import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from starlette.datastructures import ImmutableMultiDict, UploadFile

from spacy_pu.errors import InputError

_MAX_NAME_BYTES = 200
_MAX_INTEGER = 2**31


class Fields:
    """A request's fields. A value of the wrong kind raises an InputError."""

    def __init__(self, values: ImmutableMultiDict[str, Any]) -> None:
        self._values = values
        self._scratch: Path | None = None

    def texts(self, name: str) -> list[str]:
        values = (value for value in self._values.getlist(name) if isinstance(value, str))
        return [value.replace("\r\n", "\n").strip() for value in values]

    def text(self, name: str, default: str = "") -> str:
        """Return the last value, so that a form's button overrides its other fields."""
        return [default, *self.texts(name)][-1]

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        value = self.text(name, default)
        if value not in choices:
            remedy = f"Choose one of {', '.join(filter(None, choices))}."
            raise InputError(f"{value!r} is not a known {name}.", remedy)
        return value

    def number(self, name: str, default: float | None = None) -> float:
        text = self.text(name)
        if not text and default is not None:
            return default
        try:
            if math.isfinite(number := float(text.replace(",", "."))):
                return number
        except ValueError:
            pass
        raise InputError(f"The {name} must be a number, not {text!r}.")

    def integer(self, name: str, default: int | None = None) -> int:
        number = self.number(name, default)
        if number != int(number) or not 0 <= number < _MAX_INTEGER:
            raise InputError(f"The {name} must be a whole number, not {self.text(name)!r}.")
        return int(number)

    def files(self, name: str) -> list[Path]:
        """Save the uploads under their own names until the request ends, and return the paths."""
        uploads = [f for f in self._values.getlist(name) if isinstance(f, UploadFile)]
        paths = []
        for upload in (upload for upload in uploads if upload.filename):
            paths.append(self.scratch_path(upload.filename or ""))
            with paths[-1].open("wb") as file:
                shutil.copyfileobj(upload.file, file)
        if not paths:
            raise InputError("No file was chosen.", "Choose one, and try again.")
        return paths

    def scratch_path(self, name: str) -> Path:
        """Return a new path that ends in `name`, and is removed when the request ends."""
        self._scratch = self._scratch or Path(tempfile.mkdtemp(prefix="spacy-pu-")).resolve()
        name = re.sub(r'[\0-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1])
        name = name.encode(errors="replace")[-_MAX_NAME_BYTES:].decode(errors="ignore")
        # A folder for each, as two uploads may have one name.
        return Path(tempfile.mkdtemp(dir=self._scratch), name if name.strip(". ") else "upload")

    def without_scratch(self, message: str) -> str:
        """Return a message with uploads called by their names alone, as the user knows them."""
        if self._scratch is None:
            return message
        return re.sub(re.escape(str(self._scratch)) + r"[/\\]\w+[/\\]", "", message)

    def close(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
