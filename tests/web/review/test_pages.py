import json

import pytest
import spacy
from playwright.sync_api import expect

from spacy_pu import ModelReview
from spacy_pu.ner.review.decisions import Decisions
from spacy_pu.web.review import make_site
from tests import toy
from tests.web.person import Person

CITY, DRUG = toy.names("CITY")[-1], toy.names("DRUG")[0]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def review(own_model, write):
    """Every sentence has an unlisted city, a listed drug, markup and a character beyond UTF-16."""
    nlp = spacy.load(own_model)
    names = {"D1": DRUG, "D2": "marsh tonic"}
    patterns = [{"label": "DRUG", "pattern": name, "id": id_} for id_, name in names.items()]
    nlp.add_pipe("term_linker").add_patterns(patterns)
    nlp.to_disk(own_model)
    lines = (f"🧪 Doctors in {CITY} gave {DRUG} to them {n} {MARKUP}" for n in range(24))
    with ModelReview(own_model, write("c.txt", "\n".join(lines))) as opened:
        yield opened


@pytest.fixture
def visit(tab, review, serve):
    client = serve(make_site(review))

    def open_page(path, new_tab=False):
        person = Person(tab.context.new_page() if new_tab else tab, client.address, path)
        expect(person.tab.locator("[data-reload]")).to_have_count(0)
        return person

    return open_page


def on_disk(review, kind):
    file = Decisions(review.path)
    rows = list(file.latest(kind).values())
    file.close()
    return rows


def keys(tab, *names):
    for name in names:
        tab.keyboard.press(name)


def test_terms_from_the_keyboard(visit, tab, review):
    person = visit("")
    expect(tab.locator("#term")).to_have_text(CITY)
    assert MARKUP in tab.locator("#editor").inner_text()
    assert tab.locator("main img").count() == 0
    person.press("n", f"Rejected: {CITY}")
    assert CITY not in [e.text for e in spacy.load(review.folder)(f"They live near {CITY}").ents]
    person.press("u", "Undone")
    keys(tab, "a", "2")
    expect(tab.locator("h1")).to_have_text(f"Is in {CITY} a name of DRUG?")
    keys(tab, "/")
    tab.keyboard.type("tonic")
    keys(tab, "Enter")
    expect(tab.locator("#concept")).to_have_value("D2")
    keys(tab, "Escape")
    person.press("y", "Accepted")
    [entity] = spacy.load(review.folder)(f"in {CITY}").ents
    assert (entity.text, entity.label_, entity.kb_id_) == (f"in {CITY}", "DRUG", "D2")


def test_a_sentence_is_corrected_by_key_and_by_mouse(visit, tab, review):
    person = visit("sentences")
    text = review.next_sentence().text
    for _ in review.entities(review.next_sentence()):
        keys(tab, "x", "e")
    tab.locator("#editor span", has_text="Doctors").click()
    keys(tab, "f", "1", "ArrowRight", "ArrowRight", "2")
    tab.locator("#editor span", has_text="them").drag_to(tab.get_by_text("to", exact=True).first)
    keys(tab, "1")
    person.press("y", "Saved")
    [(_, entities)] = on_disk(review, "sentence")
    found = [(text[start:end], label) for start, end, label, _ in entities]
    assert found == [("Doctors in", "CITY"), ("gave", "DRUG"), ("to them", "CITY")]
    person.press("k", "Skipped")
    expect(tab.locator("#count")).to_have_text("2 sentences done")


def test_a_stale_tab_and_a_double_press_decide_nothing(visit, tab, review):
    first, second = visit("check"), visit("check", new_tab=True)
    keys(tab, "y", "y")
    expect(tab.locator("#count")).to_have_text("1 sentence done")
    keys(second.tab, "x", "y")
    expect(second.problem).to_contain_text("another tab")
    marked = [[*one[:3], one.id or None] for one in review.entities(review.sample[0])]
    assert on_disk(review, "check") == [marked]
    first.press("u", "Undone")
    assert on_disk(review, "check") == []


def test_from_a_check_through_retraining_to_a_comparison(visit, tab, review):
    person = visit("check")
    person.press("y", "Saved")
    assert person.cells("#scores")[0][2].startswith("100% (")
    person.open("model")
    person.choose_files("A table of terms", marked_csv="nothing,useful\n\0\0\0\0")
    person.click("Import")
    expect(person.problem).to_contain_text("marked.csv")
    person.choose_files("A table of terms", marked_csv=f"decision;term;label\nNo;{DRUG};DRUG")
    person.click("Import", "Imported 1 new decision")
    before = (review.folder / "pu_ner" / "model").read_bytes()
    keys(tab, "r")
    expect(tab.locator("#retrained")).to_be_visible(timeout=120_000)
    assert (review.folder / "pu_ner" / "model").read_bytes() != before
    assert json.loads(person.download("The check's sentences")[1])["complete"]
    person.open("check")
    person.follow("Model 1")
    marks = [cell.locator("mark").all_inner_texts() for cell in tab.locator("tbody td").all()]
    assert [DRUG in found for found in marks] == [True, False, True]


def test_pasted_text_is_tagged_and_every_page_fits_a_tablet(visit, tab):
    person = visit("try")
    tab.get_by_label("Any text").fill(f"A dose of {DRUG} was enough . {MARKUP}")
    person.click("Tag")
    expect(tab.locator("#tried mark").first).to_have_text(DRUG)
    assert person.cells("#tried")[0][:4] == [DRUG, "DRUG", f"{DRUG} D1", "list"]
    tab.set_viewport_size({"width": 768, "height": 1024})
    for path in ("terms", "sentences", "check", "try", "model"):
        person.open(path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 768
        assert tab.locator("main img").count() == 0


def test_a_guess_is_offered_but_never_shown_or_chosen_as_the_id(visit, tab, review):
    linker = review.nlp.get_pipe("term_linker")
    linker.add_patterns([{"label": "CITY", "pattern": f"non-{CITY} 2", "id": "C1"}])
    person = visit("terms")
    expect(tab.locator("#concept option[value=C1]")).to_have_count(1)
    expect(tab.locator("#concept")).to_have_value("")
    person.press("y", f"Accepted: {CITY}")
    person.open("try")
    tab.get_by_label("Any text").fill(f"Doctors in {CITY} gave it to them .")
    person.click("Tag")
    expect(tab.locator("#tried mark").first).to_have_text(CITY)
    _, _, concept, _, _, guess = person.cells("#tried")[0]
    assert concept == "" and "C1" in guess
    person.open("check")
    expect(tab.locator("#concept option[value=C1]")).to_have_count(1)
    expect(tab.locator("#concept option:checked")).to_have_text("Not judged")


def test_a_backup_is_whole_and_putting_it_back_while_open_is_noticed(visit, tab, review):
    person = visit("check")
    person.press("y", "Saved")
    person.open("model")
    name, backup = person.download("Download a backup")
    assert name == "model-backup.decisions"
    person.open("check")
    person.press("y", "Saved")
    review.path.write_bytes(backup)
    keys(tab, "u")
    expect(person.problem).to_contain_text("was replaced")
    assert len(on_disk(review, "check")) == 1


def test_a_refused_import_names_no_option_of_the_command(visit):
    person = visit("model")
    for name, table in {"a": "Kopf,Rumpf,decision\nx,y,no", "b": "x,y,z\nu,v,w"}.items():
        person.choose_files("A table of terms", **{f"{name}_csv": table})
        person.click("Import")
        expect(person.problem).to_contain_text(f"{name}.csv")
        assert "--" not in person.problem.inner_text()
