"""Duplicates found and publications merged away: python -m benchmarks.duplicates

Only sure groups count. With --errors, each wrong merge is listed. With --records N, the search is
timed on N records instead.
"""

import csv
import random
import resource
import time
from collections import Counter
from dataclasses import replace

import typer

from benchmarks.tables import print_markdown
from scripts.assets import fetch
from spacy_pu.cli import run
from spacy_pu.records.reference import Reference
from spacy_pu.records.references import read_references
from spacy_pu.screening.duplicates import find_duplicates

app = typer.Typer(add_completion=False)

Labelled = tuple[list[Reference], list[str | None]]  # each record's publication, where it is known


def asysd() -> Labelled:
    """The truth marks one record of each publication, but not whose copies the rest are."""
    records = list(read_references(fetch("duplicates/asysd")[0]))
    marks = (record.fields for record in records)
    return records, [f["record_id"] if f["source"] == "unique" else None for f in marks]


def haematology() -> Labelled:
    records = list(read_references(fetch("duplicates/haematology_records")[0]))
    with fetch("duplicates/haematology_merged")[0].open(encoding="utf-8", newline="") as file:
        groups = [row["merged_ids"].split(";") for row in csv.DictReader(file)]
    first = {name: group[0] for group in groups for name in group}
    return records, [first.get(r.fields["ID"], r.fields["ID"]) for r in records]


def score(name: str, records: list[Reference], truth: list[str | None], errors: bool) -> list:
    result = find_duplicates([replace(record, fields={}) for record in records])
    duplicates, found, merged_away = len(truth) - len(set(truth) - {None}), 0, 0
    for group in result.groups:
        publications = {truth[at]: at for at in group if truth[at]}
        found += len(group) - max(1, len(publications))
        merged_away += max(0, len(publications) - 1)
        if errors and len(publications) > 1:
            print()
            for key, at in publications.items():
                r = records[at]
                print(
                    name, key, r.title, r.authors[:2], r.year, r.journal, r.volume, r.pages, r.doi
                )
    share = 100 * found / duplicates
    return [name, len(records), duplicates, found, share, merged_away, len(result.doubtful)]


def many_records(count: int) -> list[Reference]:
    """Make records from real words and citations, a quarter of them copies of others."""
    chance, (real, _) = random.Random(0), asysd()
    words = list(Counter(word for record in real for word in record.title.split()).elements())
    records = []
    for number in range(count - count // 4):
        model, title = chance.choice(real), " ".join(chance.choices(words, k=12))
        place = {"volume": str(chance.randint(1, 150)), "pages": str(chance.randint(1, 2000))}
        author = f"{chance.choice(words).title()}, A."
        fields = {"title": title, "abstract": f"{title}. {model.abstract}", "authors": (author,)}
        records.append(replace(model, **fields, **place, doi=f"10.1000/{number}", fields={}))  # type: ignore[arg-type]
    copies = chance.choices(records, k=count // 4)
    return records + [replace(record, title=record.title.upper(), doi="") for record in copies]


@app.command()
def main(errors: bool = False, records: int = 0) -> None:
    if records:
        references, start = many_records(records), time.process_time()
        groups = find_duplicates(references).groups
        seconds, found = time.process_time() - start, sum(len(group) - 1 for group in groups)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        header = ["Records", "Duplicates found", "CPU seconds", "Peak MB, with the records"]
        print_markdown("Speed", header, [[records, found, seconds, megabytes]])
        return
    rows = [score("ASySD", *asysd(), errors), score("Haematology", *haematology(), errors)]
    header = ["Set", "Records", "Duplicates", "Found", "%", "Merged away", "Doubtful pairs"]
    print_markdown("Duplicates", header, rows)


if __name__ == "__main__":
    run(app)
