"""Fetching benchmark files and checking their hashes.

`spacy project assets` is not used: it exits with 0 after a failed download or a wrong checksum.
"""

import csv
import os
import shutil
from pathlib import Path

import pooch

from spacy_pu.errors import InputError

ASSETS = Path(__file__).parents[1] / "assets"
TIMEOUT_SECONDS = 60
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
    pooch.get_logger().setLevel("WARNING")
    for row in rows:
        target, folder = assets / row["path"], os.environ.get("SPACY_PU_DATA")
        origin = str(Path(folder, row["path"])) if folder else row["url"]
        downloader = _copy if folder else pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(origin, row["sha256"], target.name, target.parent, downloader=downloader)
        except ValueError:
            raise InputError(f"The SHA-256 hash is not {row['sha256']}.", _REMEDY, origin) from None
        except OSError as error:
            cause = "There is no such file." if folder else f"The download failed ({error})."
            raise InputError(cause, _REMEDY, origin) from None
    return [assets / row["path"] for row in rows]


def _copy(source: str, target: str, _: object) -> None:
    shutil.copyfile(source, target)
