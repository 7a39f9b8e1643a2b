"""Two reviewers, from three exports to the diagram of an update, in a browser."""

import csv
import io
import re
from xml.etree import ElementTree
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.screening.made_up import MANY_CUES, TOPIC, as_csv, records

ROWS = records(60, 6, cues=MANY_CUES)  # the first six are relevant
NEW = records(3, 1, seed=2, cues=MANY_CUES)


def act(person, button):
    """Press a button, and wait for the page that follows."""
    person.tab.evaluate("""void (window.loaded = new Promise((done) =>
        document.addEventListener("load-content", () => setTimeout(done), {once: true})))""")
    person.tab.get_by_role("button", name=button, exact=True).first.click()
    person.tab.evaluate("window.loaded")
    expect(person.problem).to_be_empty()


def add(person, rows, name, kind="Database", is_update=False):
    person.open(f"start?reviewer={person.name}")
    form = person.tab.locator("form#add")
    person.choose_files("Export files", **{f"{name}{len(rows)}_csv": as_csv(rows)})
    form.get_by_text("Describe the source now").click()
    form.get_by_label("Source name").fill(name)
    form.get_by_label("Kind").select_option(kind)
    form.get_by_label("Date searched").fill("2027-02-01" if is_update else "2026-02-01")
    form.get_by_label("Search strategy").fill("heron*")
    if is_update:
        form.get_by_label("This search updates").check()
    act(person, "Add exports")


def screen(person, until, wrongly=()):
    """Decide by the topic word until the page shows something, and return why each was offered."""
    person.open(f"screen?reviewer={person.name}")
    offered = []
    while not person.tab.locator(until).count():
        offered += person.tab.locator("#offered").all_inner_texts() or ["ranking"]
        is_relevant = TOPIC in person.heading.inner_text().lower()
        act(person, "Include" if is_relevant != (len(offered) in wrongly) else "Exclude")
    return offered


def assess(person, choices):
    person.open(f"full-text?reviewer={person.name}")
    for choice in choices:
        expect(person.tab.locator("#record a")).to_have_attribute("href", re.compile("doi.org"))
        act(person, choice)
    expect(person.tab.locator("h1")).to_have_text("No report awaits your vote")


def test_a_review_and_its_update_need_no_typed_number(visit, tab, empty):
    empty.configure(recall=0.7, confidence=0.8)  # which keeps the reading short
    ada, bo = visit("start"), visit("start", new_tab=True)
    ada.name, bo.name = "Ada", "Bo"
    for person in (ada, bo):  # for a script is quicker than any double press
        person.tab.add_init_script("""let clock = 0; Object.defineProperty(SubmitEvent.prototype,
            "timeStamp", {get: () => (clock += 1000)})""")
    add(ada, ROWS[1:30], "MEDLINE")
    add(ada, ROWS[25:55], "Embase")
    add(ada, [ROWS[0], *ROWS[55:]], "Trials", "Register")
    tab.get_by_label("Review question").fill("What do herons do in a marsh?")
    act(ada, "Save the question")

    ada.follow("Protocol")
    tab.get_by_label("Inclusion criteria").fill("Field studies")
    tab.get_by_label("Words that speak for").fill("her*")
    tab.get_by_label("Reasons for exclusion").fill("Wrong bird\nNo data")
    tab.get_by_label("Two.").check()
    act(ada, "Save the protocol")
    tab.get_by_label("Records", exact=True).fill("4")
    act(ada, "Draw a pilot")

    after_pilot = "main:not(:has(#offered)) #record"
    assert len(screen(ada, after_pilot)) == len(screen(bo, after_pilot, wrongly=[1])) == 4
    expect(bo.tab.locator("#criteria")).to_contain_text("Include: Field studies")
    expect(bo.tab.locator("#record mark.include").first).to_have_text("Heron")
    ada.follow("Reviewers")
    assert ada.cells("#agreement")[0][:4] == ["Pilot", "Ada and Bo", "4", "3"]
    ada.follow("Resolve 1 conflict")
    act(ada, "Include" if TOPIC in ada.heading.inner_text().lower() else "Exclude")

    assert "Offered as: random sample" in screen(ada, "#waiting")
    assert set(screen(bo, "#may-stop")) == {"Offered as: second vote"}
    expect(bo.tab.locator("#may-stop")).to_contain_text("Proved")
    read = empty.prisma().screened
    assert read < 60 and empty.prisma().included == 6, empty.prisma()

    assess(ada, ["Include", "Include", "Include", "Not retrieved", "Wrong bird", "No data"])
    assess(bo, ["Include", "Include", "Include", "Wrong bird", "Include"])
    bo.follow("Resolve 1 conflict")
    act(bo, "Exclude")
    ada.open("full-text?show=include")
    for at in range(2):
        tab.get_by_label("Study").nth(at).fill("Ash 2019")
        tab.get_by_label("Study").nth(at).press("Enter")
        ada.hears("Grouped under Ash 2019")
    ada.follow("Finish")
    for box in [
        "Databases (n = 59) MEDLINE (n = 29) Embase (n = 30) Registers (n = 6)",
        "Duplicate records removed (n = 5)",
        f"automation tools (n = {60 - read})",
        "Reports not retrieved (n = 1)",
        "Reports excluded: Wrong bird (n = 1) No data (n = 1)",
        "Studies included in review (n = 2) Reports of included studies (n = 3)",
    ]:
        expect(tab.locator("#flow")).to_contain_text(box)

    add(ada, [*NEW, ROWS[1]], "MEDLINE", is_update=True)
    expect(tab.get_by_role("button", name="Screen 3 records")).to_be_visible()
    screen(ada, "#waiting")
    screen(bo, "#may-stop")
    for person in (ada, bo):
        assess(person, ["Include"])
    ada.follow("Finish")
    svg = ElementTree.fromstring(ada.download("Download as SVG")[1])
    text = " ".join("".join(svg.itertext()).split())
    assert "___" not in text and "awaiting" not in text
    for box in [
        "Studies included in previous version of review (n = 2)",
        "Databases (n = 4) MEDLINE (n = 4)",
        "Records screened (n = 3)",
        "New studies included in review (n = 1)",
        "Total studies included in review (n = 3) Reports of total included studies (n = 4)",
    ]:
        assert box in text
    table = csv.DictReader(io.StringIO(ada.download("Searches as CSV")[1].decode("utf-8-sig")))
    assert [(row["source"], row["date_searched"][:4], row["records"]) for row in table] == [
        *(("MEDLINE", "2026", "29"), ("Embase", "2026", "30"), ("Trials", "2026", "6")),
        ("MEDLINE", "2027", "4"),
    ]
    archive = ZipFile(io.BytesIO(ada.download("Download the audit file")[1]))
    assert archive.read("methods.txt").decode().strip() == tab.locator("#methods").inner_text()
    assert len(archive.read("unread.csv").splitlines()) == 1 + 60 - read
