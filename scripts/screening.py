"""The screening step of project.yml."""

import random
from pathlib import Path

import typer

import spacy_pu
from scripts.assets import ASSETS
from scripts.reviews import is_relevant, review_records
from spacy_pu.cli import run
from spacy_pu.cli.printing import print_table
from spacy_pu.cli.screening import print_ranking
from spacy_pu.io.jsonl import write_jsonl

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
_SEEDS = 20
_TITLES_SHOWN = 10


@app.command()
def expand(review: str, folder: Path) -> None:
    seeds, collection = ASSETS / "sample/seeds.ris", ASSETS / "sample/records.csv"
    if review != "sample":
        records = review_records(review)
        drawn = random.Random(0).sample([r for r in records if is_relevant(r)], _SEEDS)
        folder.mkdir(parents=True, exist_ok=True)
        seeds, collection = folder / "seeds.jsonl", folder / "collection.jsonl"
        write_jsonl(seeds, (record.fields for record in drawn))
        write_jsonl(collection, (record.fields for record in records))
    ranking = spacy_pu.expand(
        seeds, collection, folder / "ranked.csv", report=folder / "report.html", overwrite=True
    )
    print_ranking(ranking, folder / "ranked.csv")

    new = [entry for entry in ranking.records if entry.status not in ("known", "duplicate")]
    top = [entry.reference for entry in new[:_TITLES_SHOWN]]
    typer.echo()
    print_table(["Best new records", "Relevant"], ((r.title[:80], is_relevant(r)) for r in top))
    selected = [entry.selected for entry in new if is_relevant(entry.reference)]
    typer.echo(f"The selection holds {sum(selected)} of the {len(selected)} relevant records.")


if __name__ == "__main__":
    run(app)
