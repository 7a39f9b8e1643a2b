"""Start, in a browser."""

from playwright.sync_api import expect

from tests.screening.made_up import TOPIC, as_csv, read_in_order, records
from tests.web.person import SAMPLE, saved


def test_exports_and_a_question_alone_lead_to_the_first_record(visit, tab, empty):
    rows = records(12, 2)[::-1]
    ada = visit()
    expect(tab.locator("h1")).to_have_text("Start a review")
    second = [*rows[:3], {"title": "A record that has a title and nothing else"}]
    tab.get_by_label("Review question").fill("What do herons do in a marsh?")
    ada.choose_files("Export files", scopus_csv=as_csv(rows), embase_csv=as_csv(second))
    ada.click("Add exports", "Added 16 records, with 3 duplicates.")
    counts = [[name, *numbers[2:5]] for name, *numbers in ada.cells("#sources")]
    assert counts == [["scopus.csv", "12", "0", "0"], ["embase.csv", "4", "3", "1"]]
    tab.get_by_label("Your name").fill("Ada L")
    ada.click("Screen 13 records")
    expect(ada.heading).to_contain_text("Heron")
    expect(tab.locator("#reviewer")).to_have_text("Deciding as Ada L")
    assert empty.question == "What do herons do in a marsh?"


def test_seeds_come_by_file_by_identifier_and_by_search(visit, tab, empty, write):
    rows = records(8, 3)
    rows[1]["pmid"] = "31234567"
    empty.add(write("scopus.csv", as_csv(rows)))
    ada = visit("start")
    ada.choose_files("Seeds from a file", seeds_ris=(SAMPLE / "seeds.ris").read_bytes())
    ada.click("Add seeds", "Added 8 seeds.")
    typed = "https://doi.org/10.1000/0.0\nPMID: 31234567, 10.1000/absent"
    tab.get_by_label("Seeds by DOI or PMID").fill(typed)
    ada.click("Add these", "Added 2 seeds.")
    expect(ada.problem).to_contain_text("10.1000/absent")
    tab.get_by_label("Seeds by search").fill(TOPIC)
    tab.keyboard.press("Enter")
    expect(tab.locator("#matches li")).to_have_count(3)
    ada.click("Use as a seed", "Added as a seed.")
    seeds = {record.reference.title for record in empty.search(show="seed").records}
    assert len(seeds) == 11 and seeds >= {row["title"] for row in rows[:3]}
    ada.click("Remove seed", "No longer a seed.")
    expect(tab.locator("#seed-list summary")).to_have_text("10 seeds")


def test_doubtful_duplicates_are_judged_side_by_side(visit, tab, empty, write):
    rows = [row | {"doi": "", "journal": "Ibis"} for row in records(2, 0)]
    later = [row | {"year": "2022", "abstract": ""} for row in rows]
    empty.add([write("scopus.csv", as_csv(rows)), write("embase.csv", as_csv(later))])
    ada = visit("start")
    ada.follow("Check them side by side")
    assert ["Year", "2020", "2022"] in ada.cells("#pair")
    expect(tab.locator("#pair mark")).to_have_text(["2020", "2022"])
    ada.press("s", "Merged")
    ada.press("d", "Kept as two")
    expect(tab.locator("main")).to_contain_text("No doubtful pairs are left")
    assert empty.status().publications == 3
    ada.press("u", "Undone")
    expect(tab.locator("#preview")).to_contain_text("Merged, they are one publication of 2")
    ada.press("d", "Kept as two")
    ada.follow("Merged (1)")
    ada.press("d", "Kept as two")
    assert empty.status().publications == 4
    ada.follow("Kept apart (2)")
    tab.get_by_role("searchbox").fill(rows[1]["title"])
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("link", name="Kept apart (1)")).to_be_visible()
    expect(tab.locator("#pair")).to_contain_text(rows[1]["title"])


def test_unknown_columns_can_be_named_and_a_source_removed(visit, tab, empty):
    ada = visit("start")
    ada.choose_files("Export files", odd_csv="Kopf,Rumpf\nOwls by roads,They hunt less.\nBats,No.")
    ada.click("Add exports")
    expect(ada.problem).to_contain_text("odd.csv")
    expect(ada.problem).to_contain_text("'Kopf', 'Rumpf'")
    form = tab.locator("form#add")
    form.get_by_text("Name the columns").click()
    form.get_by_label("Title column").fill("Kopf")
    form.get_by_label("Abstract column").fill("Rumpf")
    ada.click("Add exports", "Added 2 records")
    assert empty.search("owls").records[0].reference.abstract == "They hunt less."
    tab.once("dialog", lambda dialog: dialog.accept())
    ada.click("Remove odd.csv", "Removed")
    assert empty.status().records == 0


def test_a_new_search_reopens_a_finished_review(visit, tab, review):
    read_in_order(review, 30)
    ada = visit("progress")
    expect(tab.locator("#verdict.good")).to_be_visible()
    ada.follow("Start")
    ada.choose_files("Export files", later_csv=as_csv(records(30, 5)[:4] + records(9, 2, seed=2)))
    ada.click("Add exports", "Added 13 records, with 4 duplicates.")
    ada.follow("When to stop")
    expect(tab.locator("#verdict:not(.good)")).to_be_visible()
    counts = [row[:4] for row in ada.cells("#searches")]
    assert counts == [["1", "30", "5", "0"], ["2", "0", "0", "9"]]
    ada.follow("Screen")
    assert ada.heading.inner_text() in [row["title"] for row in records(9, 2, seed=2)[:2]]


def test_decisions_come_from_asreview_and_rayyan(visit, tab, review):
    rows = records(30, 5)
    asreview = [rows[0] | {"asreview_label": 1}, rows[9] | {"asreview_label": 0}]
    rayyan = [rows[1] | {"notes": 'RAYYAN-INCLUSION: {"Bo"=>"Maybe"}'}]
    ada = visit("start")
    tab.get_by_text("Import earlier decisions").click()
    ada.choose_files("Files with decisions", as_csv=as_csv(asreview), rayyan_csv=as_csv(rayyan))
    ada.click("Import decisions", "Imported 3 decisions.")
    choices = {title: decision.choice for title, decision in saved(review.path).items()}
    assert choices == {rows[0]["title"]: "include", rows[9]["title"]: "exclude"}
    assert saved(review.path, "Bo")[rows[1]["title"]].choice == "maybe"
