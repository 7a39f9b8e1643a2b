from pathlib import Path

from tests.compatibility.surface import surface


def pairs(names):
    return {(name, item) for name, items in names.items() for item in ["", *items]}


def test_the_documented_names_are_the_pinned_ones():
    lines = Path(__file__).with_name("api.txt").read_text(encoding="utf-8").splitlines()
    pinned = pairs({name: items.split() for name, items in (line.split(":") for line in lines)})
    found = pairs(surface())
    assert not pinned - found, "The code or the manual lost these. A break needs an upgrade step."
    assert not found - pinned, "The manual shows these. Add them to api.txt."
