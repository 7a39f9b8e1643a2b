"""How quickly the screening page answers: python -m benchmarks.screen_speed [--records N]

A reviewer decides five times a second over HTTP, while the vectors are being computed.
"""

import os
import re
import resource
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy
import typer

from benchmarks.speed_scaling import spliced
from benchmarks.tables import print_markdown
from scripts.reviews import REVIEWS, review_records
from spacy_pu import Review
from spacy_pu.cli import run
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.web.screening.site import make_site
from spacy_pu.web.server import Server

app = typer.Typer(add_completion=False)
_PAUSE_SECONDS = 0.2
_open = build_opener(ProxyHandler({})).open


def write_records(path: Path, count: int) -> None:
    texts = [record.text for name in REVIEWS for record in review_records(name) if record.abstract]
    halves = (text.split(" ", 12) for text in spliced(texts, range(count)))
    write_jsonl(path, ({"title": " ".join(h[:-1]), "abstract": h[-1]} for h in halves))


def next_record(address: str) -> int:
    while not (
        shown := re.search(rb'name="record" value="(\d+)"', _open(address + "screen").read())
    ):
        time.sleep(0.05)
    return int(shown[1])


def screen(review: Review, address: str, decisions: int) -> tuple[list[float], list[float]]:
    """The seconds from each decision to the next record, and to an order that rests on it."""
    record, waits, times, lags = next_record(address), [], [], list[float]()
    for number in range(decisions):
        times.append(time.perf_counter())
        choice = "exclude" if number % 5 else "include"
        _open(address + "decide", urlencode({"record": record, "choice": choice}).encode()).read()
        record = next_record(address)
        waits.append(time.perf_counter() - times[-1])
        for _ in range(10):
            time.sleep(_PAUSE_SECONDS / 10)
            fitted = review._ordering._orders[review.reviewer].changes - 1  # less the seed
            lags += [time.perf_counter() - at for at in times[len(lags) : fitted]]
    return waits, lags


@app.command()
def main(records: int = 20_000, decisions: int = 200) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_records(export := Path(folder, "records.jsonl"), records)
        os.environ["SPACY_PU_CACHE"] = folder
        with Server() as server, Review(Path(folder, "project"), background=True) as review:
            serving = threading.Thread(target=server.run, args=[make_site(review)], daemon=True)
            serving.start()
            start = time.perf_counter()
            review.add(export)
            review.set_seed(1)
            imported = time.perf_counter()
            next_record(server.address)
            first = time.perf_counter()
            waits, lags = screen(review, server.address, decisions)
            server.stop()
            serving.join()
    figures = {
        "Import, s": imported - start,
        "From the import to the first record, s": first - imported,
        "The next record, 95th percentile, ms": 1000 * float(numpy.percentile(waits, 95)),
        "From a decision to a new order, at most, s": max(lags),
        "Peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }
    print_markdown("The screening page", ["", f"{records:,} records"], figures.items())


if __name__ == "__main__":
    run(app)
