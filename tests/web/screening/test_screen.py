"""Screen, Look back and Reviewers, in a browser."""

import shutil

from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score

from spacy_pu.screening.project.review import Review
from tests.screening.made_up import TOPIC, read_in_order, records
from tests.web.person import saved

LATER_STEPS = ("protocol", "full-text", "full-text?show=all", "reviewers")


def test_screening_from_the_keyboard(visit, tab, review):
    ada = visit()
    expect(ada.heading).to_contain_text(TOPIC.capitalize())
    expect(tab.locator("#record mark", has_text=TOPIC).first).to_be_visible()
    doi = review.next().reference.doi
    expect(tab.locator("#record a")).to_have_attribute("href", f"https://doi.org/{doi}")
    titles = [ada.decide("i")]
    tab.keyboard.type("nask the author")
    tab.keyboard.press("Escape")
    titles.append(ada.decide("m"))
    tab.keyboard.type("rwrong species")
    titles += [ada.decide("Enter"), ada.decide("1")]
    undone = ada.decide("e")
    ada.press("u", "It is unread again")
    expect(ada.heading).to_have_text(undone)
    expect(tab.locator("#counts")).to_have_text("1 included · 2 excluded · 1 maybe")
    decisions = {t: (d.choice, d.reason, d.note) for t, d in saved(review.path).items()}
    assert [decisions.pop(title) for title in titles] == [
        ("include", "", ""),
        ("maybe", "", "ask the author"),
        ("exclude", "wrong species", ""),
        ("exclude", "wrong species", ""),
    ]
    assert not decisions


def test_decisions_can_be_searched_filtered_and_changed(visit, tab, review):
    read_in_order(review, 28)
    odd = review.next()
    review.decide(odd.id, "exclude", reason="wrong species", note="a bittern")
    ada, listed = visit("look-back"), tab.locator("#matches li")
    expect(listed).to_have_count(25)
    with tab.expect_navigation():  # the new page shows before its script has run
        tab.keyboard.press("j")
    expect(listed).to_have_count(4)
    tab.get_by_label("Show").select_option("Included")
    expect(listed).to_have_count(5)
    first = listed.first.get_by_role("link").inner_text()
    ada.click("Maybe", "Marked maybe")
    expect(listed).to_have_count(4)
    tab.get_by_label("Show").select_option("All decisions")
    expect(listed).to_have_count(25)
    tab.get_by_role("searchbox").fill("bittern")
    tab.keyboard.press("Enter")
    expect(listed).to_have_count(1)
    ada.follow(odd.reference.title)
    ada.press("i", "Included")
    expect(tab.get_by_role("searchbox")).to_have_value("bittern")
    decisions = saved(review.path)
    changed = decisions[odd.reference.title]
    assert (changed.choice, changed.reason, changed.note) == (
        "include",
        "wrong species",
        "a bittern",
    )
    assert decisions[first].choice == "maybe"


def test_two_reviewers_decide_unseen_and_resolve_a_conflict(visit, tab, review):
    first = review.next()
    review.decide(first.id, "include", note="clearly herons")
    bo = visit("reviewers")
    tab.get_by_label("Your name").fill("Bo")
    bo.click("Use this name", "You are deciding as Bo.")
    for step in ("Look back", "Screen"):
        bo.follow(step)
        assert "clearly herons" not in tab.content()
    expect(tab.locator("#read")).to_have_text("0 of 30 read")
    assert bo.decide("e") == first.reference.title
    bo.follow("Reviewers")
    bo.follow("Resolve 1 conflict")
    expect(tab.locator("#verdicts li")).to_have_text(["Ada clearly herons Include", "Bo Exclude"])
    bo.press("i", "Resolved as include.")
    expect(tab.locator("h1")).to_have_text("No conflicts are left")
    assert review.prisma().included == 1
    assert saved(review.path, "Bo")[first.reference.title].choice == "exclude"


def test_a_project_with_anothers_decisions_asks_who_is_there(visit, tab, review):
    read_in_order(review.as_reviewer("Bo"), 3)
    visit().click("Go on as Bo")
    expect(tab.locator("#read")).to_have_text("3 of 30 read")
    visit().click("Use this name")
    expect(tab.locator("#read")).to_have_text("0 of 30 read")


def test_a_second_reviewers_file_is_merged_and_gives_kappa(visit, tab, review, tmp_path):
    ours, theirs = ["include"] * 4 + ["exclude"] * 6, ["include"] * 3 + ["exclude"] * 6 + ["maybe"]
    copy = shutil.copy(review.path, tmp_path / "copy.review")
    with Review(copy, reviewer="Bo", encoder=None) as other:
        for row, one, two in zip(records(10, 5), ours, theirs, strict=True):
            review.decide(review.search(row["title"]).records[0].id, one)
            other.decide(other.search(row["title"]).records[0].id, two)
    ada = visit("reviewers")
    tab.get_by_label("Their project file").set_input_files(copy)
    ada.click("Preview")
    expect(ada.problem).to_contain_text("It brings 10 new votes by Bo. It opens 2 conflicts.")
    assert review.reviewers() == ["Ada"]
    ada.click("Merge", "Merged 10 new decisions.")
    kappa = f"{cohen_kappa_score(ours, theirs):.2f}"
    assert ada.cells("#agreement") == [["Screening", "Ada and Bo", "10", "8", kappa]]
    expect(tab.get_by_role("link", name="Resolve 2 conflicts")).to_be_visible()
    tab.once("dialog", lambda dialog: dialog.accept())
    ada.click("Undo the merge", "undone")
    assert review.reviewers() == ["Ada"]


def test_quick_buttons_a_second_tab_and_undo_keep_reasons_and_notes(visit, tab, review):
    first, second = visit("screen"), visit("screen", new_tab=True)
    title = first.decide("e")
    second.tab.keyboard.type("rwrong bird")
    second.tab.get_by_label("Note").fill("a bittern")
    second.click("Exclude", "Excluded (wrong bird)")
    first.open("look-back")
    first.click("Maybe", "Marked maybe")
    first.click("Exclude", "Excluded (wrong bird)")
    assert saved(review.path)[title].note == "a bittern"
    first.open("screen")
    tab.get_by_label("Note").fill("ask Bo")
    first.click("Maybe", "Marked maybe")
    first.press("u", "It is unread again")
    expect(tab.get_by_label("Note")).to_have_value("ask Bo")


def test_g_a_pause_and_a_number_decide_nothing(visit, tab, review):
    review.configure(reasons=["Fish", "Bats", "Owls", "Voles"])
    visit("screen")
    tab.keyboard.press("g")
    tab.evaluate("""void Object.defineProperty(KeyboardEvent.prototype, "timeStamp",
        {value: performance.now() + 60000})""")
    tab.keyboard.press("4")
    expect(tab.locator("h1")).to_have_text("Look back")
    assert not saved(review.path)


def test_every_page_fits_a_tablet_with_the_decision_in_reach(visit, tab, review):
    read_in_order(review, 8)
    tab.set_viewport_size({"width": 768, "height": 700})
    ada = visit("screen")
    expect(tab.get_by_role("button", name="Include")).to_be_in_viewport(ratio=1)
    for path in ("start", "screen", "look-back", "progress", "finish", *LATER_STEPS):
        ada.open(path)
        expect(tab.locator("nav [aria-current=page]")).to_be_visible()
        assert "cannot be shown" not in tab.title()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 768, path


def test_the_page_names_the_ranker(visit, tab, review):
    ada = visit("screen")
    expect(tab.locator("#ranker")).to_have_text(f"Ranker: {review.ranker}")
    review.configure(ranker="bm25")
    ada.open("screen")
    expect(tab.locator("#ranker")).to_contain_text("bm25")


def test_a_retracted_record_is_marked_wherever_it_is_shown(visit, tab, empty):
    title = "Marsh fever in the voles of northern reed beds"
    copy = {"title": title, "doi": "10.5555/fs.1", "abstract": "Most survived."}
    empty.add([copy, copy | {"title": f"RETRACTED: {title}"}, {"title": "Voles by roads"}])
    ada, record = visit(), empty.search("marsh").records[0].id
    for path in ("start?query=voles", "look-back?show=all", "duplicates?show=merged"):
        ada.open(path)
        expect(tab.locator(".retracted")).to_have_text(["Retracted"])
    ada.open(f"record?record={record}")
    expect(tab.locator("#record .retracted")).to_be_visible()
