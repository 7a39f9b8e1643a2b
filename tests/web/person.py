"""A reviewer who works the page as a person does."""

from pathlib import Path

from playwright.sync_api import expect

from spacy_pu.screening.project.review import Review

SAMPLE = Path(__file__).parents[2] / "assets" / "sample"


def saved(path, reviewer="Ada"):
    """The decisions in the file by title, as another connection to it finds them."""
    with Review(path, reviewer=reviewer, encoder=None) as review:
        return {r.reference.title: r.decision for r in review.search(show="decided").records}


class Person:
    def __init__(self, tab, address, path=""):
        self.tab, self.address = tab, address
        self.message, self.problem = tab.locator("#message"), tab.locator("#problem")
        self.heading = tab.locator("#record h1")
        self.open(path)

    def open(self, path):
        self.tab.bring_to_front()  # a tab behind another draws once a second
        self.tab.goto(self.address + path)

    def follow(self, name, exact=True):
        with self.tab.expect_navigation():
            self.tab.get_by_role("link", name=name, exact=exact).first.click()

    def click(self, name, says=None):
        self.tab.get_by_role("button", name=name, exact=True).first.click()
        if says:
            self.hears(says)

    def press(self, key, says):
        """Press a key after time to read, as a quicker second press would count as the first."""
        self.tab.wait_for_timeout(320)
        self.tab.keyboard.press(key)
        self.hears(says)

    def hears(self, text):
        expect(self.message).to_contain_text(text)
        self.message.evaluate("box => box.textContent = ''")

    def decide(self, key):
        """Decide on the record shown, and return its title once another has taken its place."""
        title = self.heading.inner_text()
        self.press(key, title[:30])
        return title

    def choose_files(self, label, **contents):
        """Keywords are file names, with _ for the dot."""
        files = [
            {
                "name": name.replace("_", "."),
                "mimeType": "application/octet-stream",
                "buffer": content if isinstance(content, bytes) else content.encode(),
            }
            for name, content in contents.items()
        ]
        self.tab.get_by_label(label).set_input_files(files)

    def download(self, name):
        with self.tab.expect_download() as download:
            self.click(name, "Downloaded")
        return download.value.suggested_filename, download.value.path().read_bytes()

    def cells(self, selector):
        rows = self.tab.locator(f"{selector} tbody tr").all()
        return [[text.strip() for text in r.locator("th, td").all_inner_texts()] for r in rows]
