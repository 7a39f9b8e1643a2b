import pytest

from spacy_pu.screening.duplicates import group_duplicates
from spacy_pu.screening.reference import Reference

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
        assert list(group_duplicates(pair)) == ([[0, 1]] if same else [[0], [1]])
