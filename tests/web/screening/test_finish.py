"""When to stop, and Finish, in a browser."""

import csv
import io
import re
from xml.etree import ElementTree

import openpyxl
import rispy
from playwright.sync_api import expect

from tests.screening.made_up import MANY_CUES, as_csv, read_in_order, records


def test_the_page_gives_one_verdict_at_the_target_chosen(visit, tab, empty, write):
    empty.add(write("scopus.csv", as_csv(records(120, 24, cues=MANY_CUES))))
    empty.configure(question="herons")
    ada, verdict = visit("progress"), tab.locator("#verdict")
    expect(tab.locator("#forecast")).to_contain_text(re.compile("cannot estimate yet", re.I))
    read_in_order(empty, 52)
    ada.open("progress")
    expect(verdict).not_to_contain_class("good")
    expect(tab.locator("#forecast")).to_contain_text(re.compile(r"\d"))
    expect(tab.get_by_role("img", name="24 included among 52 read, with 68 unread")).to_be_visible()
    tab.get_by_label("Stopping rule").select_option("Hypergeometric")
    tab.get_by_label("Recall, %").fill("70")
    ada.click("Save the target", "Saved")
    # With 11 missed, 28 exclusions in a row out of 96 have a chance of 0.017.
    expect(verdict).to_contain_text(re.compile(r"its check needs \d+ records drawn at random"))
    ada.follow("Screen")
    expect(tab.locator("#offered")).to_have_text("Offered as: random sample")
    read_in_order(empty)
    ada.open("progress")
    expect(verdict).to_contain_class("good")
    expect(verdict).to_contain_text(re.compile("Proved.*Assumed: .*no worse than random.*70%"))
    expect(tab.locator("table")).to_have_count(0)
    ada.follow("Screen")
    expect(tab.locator("#may-stop")).to_contain_text("70%")


def test_each_format_holds_one_record_for_each_included_publication(visit, tab, review, write):
    review.add(write("embase.csv", as_csv(records(30, 5)[:8])))
    read_in_order(review, 10)
    included = sorted(row["title"] for row in records(5, 5) + records(2, 2, seed=1))
    ada = visit("finish")
    name, content = ada.download("Download as RIS")
    assert name == "birds-kept.ris"
    assert sorted(entry["title"] for entry in rispy.loads(content.decode("utf-8-sig"))) == included
    table = csv.DictReader(io.StringIO(ada.download("Download as CSV")[1].decode("utf-8-sig")))
    assert sorted(row["title"] for row in table) == included
    tab.get_by_role("combobox").select_option("Unread")
    book = openpyxl.load_workbook(io.BytesIO(ada.download("Download as Excel")[1]))
    assert book.active.max_row == 1 + 20
    tab.get_by_role("combobox").select_option("Maybe")
    ada.click("Download as RIS")
    expect(ada.problem).to_contain_text("This selection has no records.")
    ada.open("look-back?show=exclude")
    assert len(rispy.loads(ada.download("Download as RIS")[1].decode("utf-8-sig"))) == 5


def test_the_flow_diagram_and_the_methods_give_the_reviews_counts(visit, tab, review, write):
    review.add(write("embase.csv", as_csv(records(30, 5)[:8])))
    read_in_order(review, 29)
    review.decide(review.next().id, "exclude", reason="Bats & <owls>")
    ada = visit("finish")
    for figure in ("38", "30", "scopus.csv"):
        expect(tab.locator("#methods")).to_contain_text(figure)
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    ada.click("Copy", "Copied.")
    assert tab.evaluate("navigator.clipboard.readText()") == review.methods()
    svg = ElementTree.fromstring(ada.download("Download as SVG")[1])
    text = " ".join("".join(svg.itertext()).split())
    for box in [
        "(n = 38), from: Databases (n = 38) scopus.csv (n = 30) embase.csv (n = 8)",
        "Duplicate records removed (n = 8)",
        "Known to be relevant (n = 2)",
        "Records screened (n = 30)",
        "Records excluded (n = 25)",
        "Bats & <owls> (n = 1)",
        "Reports sought for retrieval (n = 5)",
        "Reports assessed for eligibility (n = ___)",
    ]:
        assert box in text
        expect(tab.locator("#flow")).to_contain_text(box)


def test_finish_says_whose_the_maybes_are_and_lists_retracted_includes(visit, tab, review):
    review.as_reviewer("Bo").decide(1, "maybe")
    ada = visit("finish")
    expect(tab.locator("#maybes")).to_have_text(re.compile(r"full text: 1 by Bo\.\s*$"))
    notices = "Title,OriginalPaperDOI,RetractionNature,Reason\nA,10.1000/0.0,Retraction,+<b>Fraud;"
    ada.choose_files("Retraction Watch's list", list_csv=notices)
    ada.click("Check the records", "flags 1 publication")
    expect(tab.locator("#retractions li")).to_contain_text("Retracted: <b>Fraud")
