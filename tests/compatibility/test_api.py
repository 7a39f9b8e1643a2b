from pathlib import Path

from tests.compatibility.surface import surface

PINNED = set(Path(__file__).with_name("api.txt").read_text(encoding="utf-8").splitlines())


def test_nothing_public_is_removed_or_changed():
    assert not PINNED - set(surface())


def test_all_that_is_public_is_pinned():
    assert not set(surface()) - PINNED, "Add these lines to api.txt."
