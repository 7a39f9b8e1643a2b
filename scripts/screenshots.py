"""Take the manual's pictures from the sample: python -m scripts.screenshots [--model FOLDER]

The answers that a reader would give come from the sample's model-labelled files.
"""

import csv
import json
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from fastapi import FastAPI
from playwright.sync_api import Page, sync_playwright

import spacy_pu
from scripts.install_browser import installed_browser
from spacy_pu.ner.review.pool import Entity
from spacy_pu.web import review as review_site
from spacy_pu.web.screening import site as screening_site
from spacy_pu.web.server import Server

ROOT = Path(__file__).parents[1]
SAMPLE, IMAGES = ROOT / "assets/sample", ROOT / "docs/images"
CORPUS, TERMS, GOLD = SAMPLE / "corpus.txt", SAMPLE / "terms.csv", SAMPLE / "test.jsonl"
WIDTH = 1100
WAIT_MILLISECONDS = 300_000  # a review first tags its sample
READ_BEFORE_THE_PICTURE = 5


@contextmanager
def serving(site: FastAPI) -> Iterator[str]:
    """Serve a site on a thread, and yield its address."""
    with Server() as server:
        thread = threading.Thread(target=server.run, args=[site], daemon=True)
        thread.start()
        try:
            yield server.address
        finally:
            server.stop()
            thread.join()


def capture(page: Page, address: str, name: str, *, height: int, wait_for: str = "h1") -> None:
    """Save the top of a page, once it has the element `wait_for`."""
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.goto(address)
    page.wait_for_selector(wait_for)
    page.screenshot(path=IMAGES / f"{name}.png")


def capture_counts(page: Page, model: Path, work: Path) -> None:
    """The report of count, with the sentences of its second concept open."""
    mentions, report = work / "mentions.jsonl", work / "counts.html"
    spacy_pu.tag(model, CORPUS, mentions)
    spacy_pu.count(mentions, report=report)
    page.set_viewport_size({"width": WIDTH, "height": 560})
    page.goto(report.as_uri())
    page.locator("#concepts tbody button").nth(2).click()
    page.screenshot(path=IMAGES / "counts.png")


def capture_model_review(page: Page, model: Path, work: Path) -> None:
    """A question on a term, and a check. A review changes its model, so each has a copy."""
    with (
        spacy_pu.ModelReview(shutil.copytree(model, work / "terms/model"), CORPUS) as review,
        serving(review_site.make_site(review)) as address,
    ):
        capture(page, address + "terms", "review-term", height=604, wait_for=".answers")

    records = map(json.loads, GOLD.read_text(encoding="utf-8").splitlines())
    gold = {record["text"]: record["spans"] for record in records}
    with spacy_pu.ModelReview(shutil.copytree(model, work / "check/model"), GOLD) as review:
        for position, sentence in enumerate(review.sample[:-1]):  # the last is left on the page
            start, end = sentence.start, sentence.end
            entities = [
                Entity(span["start"] - start, span["end"] - start, span["label"], None)
                for span in gold[sentence.passage.text]
                if start <= span["start"] < end
            ]
            review.judge(position, entities)
        with serving(review_site.make_site(review)) as address:
            capture(page, address + "check", "review-check", height=870, wait_for="#scores")


def capture_systematic_review(page: Page, work: Path) -> None:
    """A review of the sample, from its first page to its flow diagram."""
    with (SAMPLE / "records.csv").open(encoding="utf-8") as file:
        relevant = {row["title"] for row in csv.DictReader(file) if row["on_topic"] == "1"}
    with (
        spacy_pu.Review(work / "birds.review", reviewer="A") as review,
        serving(screening_site.make_site(review)) as address,
    ):
        review.add(SAMPLE / "records.csv")
        review.add_seeds(SAMPLE / "seeds.ris")
        capture(page, address + "start", "screening-start", height=600)
        read = 0
        while not review.stopping().may_stop and (record := review.next()):
            if read == READ_BEFORE_THE_PICTURE:
                capture(page, address + "screen", "screening-record", height=590)
            review.decide(record.id, "include" if record.reference.title in relevant else "exclude")
            read += 1
        capture(page, address + "progress", "screening-stop", height=740)

        for report in review.reports():  # the sample has no full texts to exclude any by
            review.assess(report.record.id, "include")
        page.goto(address + "finish")
        page.locator("#flow svg").screenshot(path=IMAGES / "prisma.png")


def main(
    model: Annotated[
        Path | None, typer.Option(help="The guide's pipeline, if it is trained already.")
    ] = None,
) -> None:
    """Write the pictures in docs/images."""
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if model is None:
            spacy_pu.train(CORPUS, TERMS, model := work / "model", minutes=2)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=installed_browser())
            page = browser.new_page()
            page.set_default_timeout(WAIT_MILLISECONDS)
            capture_systematic_review(page, work)
            capture_counts(page, model, work)
            capture_model_review(page, model, work)


if __name__ == "__main__":
    typer.run(main)
