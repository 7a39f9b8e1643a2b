import pytest

from spacy_pu import Review
from tests.screening.made_up import records


@pytest.fixture
def path(tmp_path):
    return tmp_path / "birds.review"


@pytest.fixture
def review(path):
    """Sixty records, of which the first ten are relevant, and two seeds from elsewhere."""
    with Review(path, reviewer="Ada", encoder=None) as opened:
        opened.add(records(60, 10))
        opened.add_seeds(records(2, 2, seed=1))
        yield opened
