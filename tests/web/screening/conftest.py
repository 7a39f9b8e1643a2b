import pytest

from spacy_pu.screening.project.review import Review
from spacy_pu.web.screening.site import make_site
from tests.screening.made_up import as_csv, records
from tests.web.person import Person


@pytest.fixture
def empty(tmp_path):
    with Review(tmp_path / "birds.review", reviewer="Ada", encoder=None) as review:
        yield review


@pytest.fixture
def review(empty, write):
    """Thirty records to read, of which five are relevant, and two seeds from elsewhere."""
    empty.add(write("scopus.csv", as_csv(records(30, 5))))
    empty.add_seeds(write("seeds.csv", as_csv(records(2, 2, seed=1))))
    return empty


@pytest.fixture
def visit(tab, empty, serve):
    """Open one of the review's pages, in the test's tab or in a new one."""
    client = serve(make_site(empty, is_named=False))

    def open_page(path="", new_tab=False):
        return Person(tab.context.new_page() if new_tab else tab, client.address, path)

    return open_page
