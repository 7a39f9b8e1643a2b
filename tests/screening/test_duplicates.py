import random
from dataclasses import replace
from pathlib import Path

import pytest

import spacy_pu
from spacy_pu.records.reference import Reference, merge_references
from spacy_pu.records.references import read_references
from spacy_pu.screening.duplicates import find_duplicates

CASES = Path(__file__).parents[1] / "records/cases"
TITLE = "Traffic noise and the song of the wren"


def record(title="", abstract="", doi="", year=""):
    return Reference(title, abstract, doi, year, {}, "", "")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (record(TITLE, "Wrens sang."), record(TITLE.upper() + "."), True),
        (record(doi="10.1000/a"), record(TITLE, doi="10.1000/a"), True),
        (record("Chapter 1", doi="10.1000/a"), record("Chapter 2", doi="10.1000/a"), False),
        (record(TITLE, doi="10.1000/a"), record(TITLE, doi="10.1000/b"), False),
        (record(TITLE, year="2001"), record(TITLE, year="2011"), False),
        (record(TITLE, "One study of wrens."), record(TITLE, "Quite another text."), False),
        (record("Editorial"), record("Editorial"), False),
        (record(), record(), False),
    ],
)
def test_pairs(one, other, same):
    for pair in ([one, other], [other, one]):
        assert find_duplicates(pair).groups == ([[0, 1]] if same else [])


ARTICLE = Reference(
    "Traffic noise and the song of the wren in three river towns",
    authors=("Müller, Ann", "Sample, Bo"),
    year="2019",
    journal="Journal of Fen Medicine",
    volume="9",
    issue="2",
    pages="301-312",
    pmid="1234567",
)
UNPLACED = {"volume": "", "issue": "", "pages": "", "pmid": ""}


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"title": "[Verkehrslärm und Zaunkönige]"}, "same"),
        ({"authors": ("Muller A", "Sample B"), "journal": "J Fen Med", "pmid": ""}, "same"),
        ({"pages": "301-12", "year": "2018", "pmid": ""}, "same"),
        ({"title": ARTICLE.title.replace("Traffic", "Trafic"), "pmid": ""}, "same"),
        (UNPLACED, "same"),
        ({"pmid": "7654321"}, "doubtful"),
        ({"title": f"Erratum: {ARTICLE.title}", "pages": "900", "pmid": ""}, "doubtful"),
        ({"issue": "Suppl 1", "pages": "S41", "pmid": ""}, "doubtful"),
        (UNPLACED | {"title": ARTICLE.title.replace("three", "five")}, "different"),
        (UNPLACED | {"authors": ("Other, C",)}, "different"),
    ],
)
def test_citations(changes, verdict):
    other = replace(ARTICLE, **changes)
    for pair in ([ARTICLE, other], [other, ARTICLE]):
        found = find_duplicates(pair)
        assert (
            "same" if found.groups else "doubtful" if found.doubtful else "different"
        ) == verdict


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("meeting_and_article.csv", []),
        ("same_title_other_authors.csv", []),
        ("title_suffixes.csv", [[0, 1], [2, 3]]),
        ("same_doi_near_title.csv", [[0, 1], [2, 3]]),
        ("doi_in_l3.ris", [[0, 1]]),
        ("part_one_two_sparse.csv", []),
        ("study_and_protocol.csv", []),
        ("swapped_names.csv", [[0, 1]]),
    ],
)
def test_exports(name, groups):
    assert find_duplicates(list(read_references(CASES / name))).groups == groups


@pytest.mark.parametrize(
    ("subtitle", "groups"),
    [("a field study", [[0, 1]]), ("5-year follow-up", []), ("rationale and design", [])],
)
def test_a_lost_subtitle_is_no_difference_unless_it_names_a_companion_paper(subtitle, groups):
    full = replace(ARTICLE, abstract="Wrens sang louder beside the roads of three towns.")
    other = replace(full, title=f"{full.title}: {subtitle}", **UNPLACED)
    found = find_duplicates([full, other])
    assert (found.groups, len(found.doubtful)) == (groups, 0 if groups else 1)


def test_a_thin_record_does_not_tie_two_publications_together():
    records = [ARTICLE, Reference(ARTICLE.title), replace(ARTICLE, pmid="7", year="2011")]
    for seed in range(6):
        random.Random(seed).shuffle(records)
        [group] = find_duplicates(records).groups
        assert len({records[at].pmid for at in group} - {""}) == 1


def test_many_records_under_one_title():
    columns = [replace(ARTICLE, volume=str(n), pmid=str(n)) for n in range(1, 101)]
    assert find_duplicates(columns * 2).groups == [[n, n + 100] for n in range(100)]


def test_records_before_start_are_not_merged_with_each_other():
    assert find_duplicates([ARTICLE] * 3, start=2).groups == [[0, 2]]


def test_a_merged_record_has_what_any_copy_had():
    full = Reference(ARTICLE.title, "Wrens sang.", doi="10.1000/a", keywords=("Wrens",))
    merged = merge_references([replace(ARTICLE, keywords=("wrens", "noise")), full])
    assert merged == replace(
        ARTICLE, abstract=full.abstract, doi=full.doi, keywords=("Wrens", "noise")
    )


@pytest.mark.filterwarnings("ignore:With one seed")
def test_expand_lists_a_doubtful_pair(tmp_path):
    records = [Reference("Bridge paint"), ARTICLE, replace(ARTICLE, pmid="7654321")]
    ranking = spacy_pu.expand(["Wren song"], records, ranker="bm25", report=tmp_path / "a.html")
    assert ranking.doubtful == [(1, 2, "The PMIDs differ.")]
    assert "The PMIDs differ." in (tmp_path / "a.html").read_text("utf-8")
