"""Fetching benchmark files and checking their hashes.

`spacy project assets` is not used: it exits with 0 after a failed download or a wrong checksum.
"""

import csv
import hashlib
import http.client
import os
import urllib.request
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.files import read_bytes
from spacy_pu.io.output import staged
from spacy_pu.progress import say

ASSETS = Path(__file__).parents[1] / "assets"
_TIMEOUT_SECONDS = 60
_REMEDY = (
    "Set SPACY_PU_DATA to a folder that holds the files of assets/sources.tsv, or use the "
    "sample, which needs no data: spacy project run all . --vars.dataset sample"
)


def fetch(prefix: str, assets: Path = ASSETS) -> list[Path]:
    """Make sure that each listed file whose path starts with `prefix` is in `assets`, unchanged."""
    with (assets / "sources.tsv").open(encoding="utf-8", newline="") as file:
        rows = [
            row for row in csv.DictReader(file, delimiter="\t") if row["path"].startswith(prefix)
        ]
    for row in rows:
        target = assets / row["path"]
        if target.is_file() and _sha256(target.read_bytes()) == row["sha256"]:
            continue
        origin, data = _obtain(row["path"], row["url"])
        if _sha256(data) != row["sha256"]:
            cause = f"The SHA-256 hash is {_sha256(data)}, not {row['sha256']}."
            raise InputError(cause, _REMEDY, origin)
        with staged(target) as draft:
            draft.write_bytes(data)
    return [assets / row["path"] for row in rows]


def _obtain(path: str, url: str) -> tuple[str, bytes]:
    if folder := os.environ.get("SPACY_PU_DATA"):
        local = Path(folder, path)
        if not local.is_file():
            raise InputError("There is no such file.", _REMEDY, local)
        return str(local), read_bytes(local)
    say(f"Downloading {path}")
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return url, response.read()
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"The download failed ({error}).", _REMEDY, url) from None


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
