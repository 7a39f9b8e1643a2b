from xml.etree import ElementTree

import pytest

from spacy_pu import InputError, Review


def test_the_diagram_is_written_from_python(tmp_path):
    with Review(None, encoder=None) as review:
        review.add([{"title": title} for title in ("Owls by roads", "Bats in caves", "Herons")])
        for record, choice in enumerate(["include", "include", "exclude"], start=1):
            review.decide(record, choice)
        with pytest.raises(InputError, match="than the 2 that were sought"):
            review.set_full_text_counts(unretrieved=3)
        review.set_full_text_counts(unretrieved=1, excluded=["Wrong bird (n = 1)"])
        review.prisma_diagram(path := tmp_path / "prisma.svg")
        with pytest.raises(InputError, match="exists"):
            review.prisma_diagram(path)
    text = " ".join("".join(ElementTree.parse(path).getroot().itertext()).split())
    for box in ("Records screened (n = 3)", "for eligibility (n = 1)", "Wrong bird (n = 1)"):
        assert box in text
