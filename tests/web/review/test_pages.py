import json
import shutil
import threading
from functools import cache

import pytest
import spacy
from playwright.sync_api import expect

from spacy_pu import ModelReview
from spacy_pu.ner.review import retraining
from spacy_pu.ner.review.decisions import Decisions
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.terms.term import Term
from spacy_pu.web.review import make_site
from tests import toy
from tests.web.person import Person

CITY, DRUG = toy.names("CITY")[-1], toy.names("DRUG")[0]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def linked_model(model, tmp_path_factory):
    folder = shutil.copytree(model, tmp_path_factory.mktemp("linked") / "model")
    nlp = spacy.load(folder)
    names = {"D1": DRUG, "D2": "marsh tonic"}
    patterns = [{"label": "DRUG", "pattern": name, "id": id_} for id_, name in names.items()]
    nlp.add_pipe("term_linker").add_patterns(patterns)
    nlp.to_disk(folder)
    return folder


@pytest.fixture
def review(linked_model, tmp_path, write):
    """Every sentence has an unlisted city, a listed drug, markup and a character beyond UTF-16."""
    own_model = shutil.copytree(linked_model, tmp_path / "model")
    lines = (f"🧪 Doctors in {CITY} gave {DRUG} to them {n} {MARKUP}" for n in range(24))
    with ModelReview(own_model, write("c.txt", "\n".join(lines))) as opened:
        yield opened


@pytest.fixture
def visit(tab, review, serve):
    """The site starts at the first visit. Until then its thread does not use the review."""
    client = cache(lambda: serve(make_site(review)))

    def open_page(path, new_tab=False):
        person = Person(tab.context.new_page() if new_tab else tab, client().address, path)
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
    person.choose_files("A table of terms", asked_csv="term,label,correct?\nweek,CITY,no")
    person.click("Import", "Imported 1 new decision")
    assert review.terms()[-1] == Term("week", "CITY", rejected=True)
    before = (review.folder / "pu_ner" / "model").read_bytes()
    tab.once("dialog", lambda dialog: dialog.accept())
    keys(tab, "r")
    expect(tab.locator("#retrained")).to_be_visible(timeout=120_000)
    person.follow("Compare it with the earlier one")
    expect(tab.locator("h1")).to_have_text("1 judged sentence with a difference")
    person.open("model")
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
    for path in ("terms", "sentences", "check", "try", "model", "decisions"):
        person.open(path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 768
        assert tab.locator("main img").count() == 0


def test_try_it_says_why_a_term_fired_and_why_another_did_not(visit, tab, review):
    other = toy.listed("DRUG")[-1]
    review.decide_term(other, "DRUG", "reject")
    person = visit("try")
    tab.get_by_label("Any text").fill(f"No {DRUG} was given . They took {other} .")
    person.click("Tag")
    why = tab.locator("#tried .why").first
    expect(why).to_contain_text(f"It matches the term '{DRUG}', as listed.")
    expect(why).to_contain_text("Marked negated by “No”.")
    assert [row[::2] for row in person.cells("#missed")] == [[other, "It was rejected as DRUG."]]


def test_a_guess_is_offered_but_never_shown_or_chosen_as_the_id(visit, tab, review):
    linker = review.nlp.get_pipe("term_linker")
    linker.add_patterns([{"label": "CITY", "pattern": f"non-{CITY} 2", "id": "C1"}])
    person = visit("terms")
    expect(tab.locator("#concept option[value=C1]")).to_have_count(1)
    expect(tab.locator("#concept")).to_have_value("")
    tab.locator("#concept").select_option(label="Let the linker choose")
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


def test_no_rejects_what_the_heading_asks_about(visit, tab, review):
    person = visit("terms")
    for edit, text, label in [("a", f"in {CITY}", "CITY"), ("2", CITY, "DRUG")]:
        keys(tab, edit)
        expect(tab.locator("h1")).to_have_text(f"Is {text} a name of {label}?")
        person.press("n", f"Rejected: {text}")
        assert on_disk(review, "term")[-1] == [Term(text, label, rejected=True)._asdict()]
        expect(tab.locator("h1")).to_have_text(f"Is {CITY} a name of CITY?")  # still undecided


def test_a_term_gets_no_concept_unless_one_is_chosen_or_made(visit, tab, review):
    def saved():
        [entity] = review.nlp(f"They live near {CITY} now .").ents
        return entity.kb_id_

    names = [{"label": "CITY", "pattern": CITY[:3] + CITY[2:], "id": "GUESS"}]
    review.nlp.get_pipe("term_linker").add_patterns(names)
    review.nlp.get_pipe("pu_ner").threshold = 0.25
    assert saved() == "GUESS" == review.entities(review.sentences()[0])[0].id
    person = visit("terms")
    expect(tab.locator("#concept option[value=GUESS]")).to_have_count(1)
    expect(tab.locator("#concept option:checked")).to_have_text("No concept")
    person.press("y", "Accepted")
    assert saved() == ""
    person.open("decision?number=1")
    tab.locator("#concept").select_option(label="A new concept")
    tab.get_by_label("Its id").fill("d2")
    person.click("Yes")
    expect(person.problem).to_contain_text("'d2' is already in use")
    tab.get_by_label("Its id").fill("")
    keys(tab, "Enter")
    person.press("y", "Changed decision 1")
    assert saved().startswith("LOCAL:")


def test_an_edge_spares_its_neighbour_and_a_search_never_guesses(visit, tab, review):
    def entities():
        return sorted(json.loads(tab.locator("[name=entities]").input_value()))

    review.decide_term(CITY, "CITY", "accept", id="C1")
    visit("check")
    before = entities()
    assert [entity[2:] for entity in before[:2]] == [["CITY", "C1"], ["DRUG", "D1"]]
    keys(tab, "f", "f")
    assert len(entities()) == len(before) - 1
    keys(tab, "d", "d")
    assert entities() == before
    for label, queries in [("CITY", ["marsh tonic", "D2"]), ("DRUG", ["marsh harrier tonic", ""])]:
        for query in queries:
            tab.locator("#found").evaluate("box => box.textContent = ''")
            tab.locator("#find-concept").fill(query)
            keys(tab, "Enter")
            expect(tab.locator("#found")).to_have_text(
                f"Nothing found among the concepts of {label}."
            )
            assert entities() == before
        keys(tab, "Escape", "e")


def test_an_early_decision_is_found_and_changed_or_withdrawn(visit, tab, review, write):
    review.judge(0, [])
    review.correct_sentence(review.sentences()[0], None)
    review.decide_term(MARKUP, "CITY", "accept")
    review.import_terms(
        write("t.csv", "term,label,ok\n" + "".join(f"w{n},CITY,no\n" for n in range(50)))
    )
    later = review.terms()[1:]
    person = visit("decisions")
    person.follow("Earlier")
    assert [row[:2] for row in person.cells("#decisions")] == [
        ["3", "Term"],
        ["2", "Sentence"],
        ["1", "Check"],
    ]
    tab.get_by_role("searchbox").fill("ONERROR accept city")
    keys(tab, "Enter")
    expect(tab.locator("#count")).to_have_text("1 to 1 of 1")
    assert person.cells("#decisions")[0][2] == MARKUP
    person.follow("Change")
    person.press("n", "Changed decision 3")
    assert review.terms() == [*later, Term(MARKUP, "CITY", rejected=True)]
    expect(tab.get_by_role("searchbox")).to_have_value("ONERROR accept city")
    person.open("decisions?kind=check")
    person.follow("Change")
    keys(tab, "ArrowRight", "1")
    person.press("y", "Changed decision 1")
    assert on_disk(review, "check") == [[[2, 9, "CITY", None]]]
    person.click("Withdraw", "Withdrew decision 1")
    expect(tab.locator("h2").first).to_have_text("Nothing found")
    assert (review.count("check"), review.count("sentence"), review.count("term")) == (0, 1, 51)


def test_retraining_asks_first_can_be_cancelled_and_leads_to_the_check(
    visit, tab, review, monkeypatch
):
    def weights():
        return review.nlp.get_pipe("pu_ner").model.get_ref("output").get_param("W").tobytes()

    def slow_update(*arguments, **options):
        steps.append(may_go_on.wait(30))
        return update(*arguments, **options)

    update, steps, may_go_on, questions = PuNer.update, [], threading.Event(), []
    monkeypatch.setattr(PuNer, "update", slow_update)
    monkeypatch.setattr(retraining, "REPLAY_WORDS", 200)  # two steps
    review.decide_term(DRUG, "DRUG", "reject")
    person, file = visit("model"), review.folder / "pu_ner" / "model"
    before = weights(), file.read_bytes()
    tab.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    keys(tab, "r")
    person.open("compare")
    expect(tab.locator("h1")).to_have_text("There is no earlier model")
    assert questions[0].startswith("Retrain now?")

    person.open("model")
    tab.on("dialog", lambda dialog: dialog.accept())
    keys(tab, "r")
    person.click("Cancel")
    expect(tab.locator("#cancel")).to_be_disabled()
    may_go_on.set()
    expect(tab.locator("#cancelled")).to_be_visible()
    assert (len(steps), weights(), file.read_bytes()) == (1, *before)

    keys(tab, "r")
    person.follow("Compare it with the earlier one")
    expect(tab.locator("h1")).to_have_text("Judge some sentences first")
