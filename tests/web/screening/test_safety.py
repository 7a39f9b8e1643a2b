"""No decision is lost or made twice, and a record's text stays text."""

import html
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.screening.made_up import as_csv, read_in_order, records
from tests.web.client import Client
from tests.web.person import SAMPLE, Person, saved

MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>\"'{{ 7*7 }}"


@contextmanager
def command(*arguments):
    """Run `spacy-pu screen`, and yield its process and the address that it prints."""
    options = ["--no-browser", "--encoder", "none", "--reviewer", "Ada"]
    words = [sys.executable, "-m", "spacy_pu", "screen", *arguments, *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.search(r"http://127\.0\.0\.1:\d+/\S+", line) for line in process.stdout)
            yield process, next(filter(None, lines))[0]
        finally:
            process.kill()


def test_decisions_survive_a_kill_and_the_same_command_goes_on(tab, tmp_path):
    path = tmp_path / "birds.review"
    arguments = path, "--seeds", SAMPLE / "seeds.ris", "--add", SAMPLE / "records.csv"
    with command(*arguments) as (process, address):
        ada = Person(tab, address)
        decided = {ada.decide("i"): "include", ada.decide("e"): "exclude"}
        process.kill()
        expect(tab.locator("#connection")).to_contain_text("spacy-pu has stopped")
    assert {title: decision.choice for title, decision in saved(path).items()} == decided
    with command(*arguments) as (process, new_address):
        client = Client(new_address)
        assert "<b>2</b> of 106 read" in client.get("screen").text
        assert client.get(Client(address).root + "screen").status == 403
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def test_a_bad_file_on_the_command_line_leaves_no_project(cli, write, tmp_path):
    path, export = tmp_path / "new.review", write("scopus.csv", as_csv(records(3, 1)))
    result = cli("screen", path, "--add", export, "--seeds", tmp_path / "absent.ris")
    assert result.code == 1 and "absent.ris" in result.err and not path.exists()
    before, result = export.read_bytes(), cli("screen", export)
    assert result.code == 1 and "not a spacy-pu project" in result.err
    assert export.read_bytes() == before


def test_a_double_press_a_held_key_and_a_double_click_decide_once(visit, tab, review):
    ada = visit("screen")
    # The second press comes just as the next record appears, which is the worst moment.
    tab.evaluate("""document.addEventListener("load-content", () => setTimeout(() =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "e", bubbles: true}))
    ), {once: true})""")
    # The clock stands still meanwhile, so that a slow answer does not part the presses.
    tab.evaluate("""void Object.defineProperty(SubmitEvent.prototype, "timeStamp",
        {value: performance.now(), configurable: true})""")
    tab.keyboard.type("ee")
    expect(tab.locator("#counts")).to_contain_text("1 excluded")
    ada.hears("A double press counts once.")
    tab.evaluate("delete SubmitEvent.prototype.timeStamp")
    tab.keyboard.down("i")
    ada.hears("Included")
    tab.wait_for_timeout(400)
    tab.keyboard.down("i")  # the key repeats
    tab.keyboard.up("i")
    ada.decide("m")
    expect(tab.locator("#counts")).to_have_text("1 included · 1 excluded · 1 maybe")
    ada.open("look-back")
    tab.get_by_role("button", name="Include").first.hover()
    for clicks in (1, 2):  # by the second, another button has taken the first one's place
        tab.mouse.down(click_count=clicks)
        tab.mouse.up(click_count=clicks)
        expect(ada.message).to_contain_text("Included")
    tab.wait_for_timeout(300)
    assert sorted(d.choice for d in saved(review.path).values()) == ["exclude", *["include"] * 2]


def test_a_stale_tab_does_not_overwrite_a_decision(visit, review):
    one, other = visit("screen"), visit("screen", new_tab=True)
    title = one.decide("i")
    expect(other.heading).to_have_text(title)
    other.tab.keyboard.press("e")
    expect(other.problem).to_contain_text("another tab")
    expect(other.heading).to_have_text(one.heading.inner_text())
    assert {t: decision.choice for t, decision in saved(review.path).items()} == {title: "include"}


def test_markup_stays_text_on_every_page(visit, tab, empty, write):
    alerts = []
    tab.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
    row = dict.fromkeys(["title", "abstract", "authors", "journal", "keywords"], f"Owls {MARKUP}")
    row |= {"year": "2020", "url": "javascript:alert(1)"}
    rows = [row, row | {"year": "2022", "abstract": ""}]
    empty.add(write("<img src=x>.csv", as_csv(rows)))
    empty.add(records(3, 3), name=MARKUP, platform=MARKUP, strategy=MARKUP)
    empty.configure(question=MARKUP, criteria=MARKUP, include_words=["<img src=x"])
    for seed in (3, 4, 5):
        empty.set_seed(seed)
    empty.assess(3, "exclude", reason=MARKUP)
    empty.assess(4, "include")
    empty.set_study(4, "<img src=x>")
    record = empty.next()
    empty.decide(record.id, "exclude", reason=MARKUP, note=MARKUP)
    empty.as_reviewer("<img src=x>").decide(record.id, "include", note=MARKUP)
    ada = visit()
    for path in [
        *("start?query=owls", "duplicates", "screen", "look-back", f"record?record={record.id}"),
        *("finish", "protocol", "reviewers", "reviewers?show=open", "full-text"),
        *("full-text?show=include", "full-text?show=exclude"),
    ]:
        ada.open(path)
        assert "<img src=x" in html.unescape(tab.locator("main").inner_html()), path
        assert not tab.locator("body :is(img, script, [href^=javascript])").count(), path
    tab.keyboard.press("?")
    assert not alerts + tab.locator("img").all()


def test_a_bad_upload_is_explained_and_changes_nothing(visit, review):
    read_in_order(review, 2)
    ada = visit("start")
    before, good = review.path.read_bytes(), as_csv(records(3, 0, seed=5))
    for path, label, button, files in [
        ("start", "Export files", "Add exports", {"good_csv": good, "bad_xlsx": b"PK\3\4cut off"}),
        ("start", "Export files", "Add exports", {"paper_pdf": b"%PDF-1.7\n\0\1\2\xff"}),
        ("start", "Export files", "Add exports", {"odd_csv": "Kopf,Rumpf\nOwls,They hunt."}),
        ("start", "Seeds from a file", "Add seeds", {"empty_ris": b""}),
        ("start", "Files with decisions", "Import decisions", {"none_csv": good}),
        ("reviewers", "Their project file", "Merge", {"export_csv": good}),
    ]:
        ada.open(path)
        ada.tab.evaluate("document.querySelector('#earlier')?.setAttribute('open', '')")
        ada.choose_files(label, **files)
        ada.click(button)
        name = list(files)[-1].replace("_", ".")
        expect(ada.problem.locator(".error p")).to_contain_text(re.compile(f"^{name}[:,]"))
        expect(ada.problem).not_to_contain_text("--")
    assert review.path.read_bytes() == before


def test_a_backup_is_whole_and_putting_it_back_while_open_is_noticed(visit, tab, review, write):
    ada = visit("screen")
    first = ada.decide("i")
    ada.open("finish")
    name, backup = ada.download("Download a backup")
    assert name == "birds-backup.review"
    assert list(saved(write(name, backup))) == [first]
    ada.open("screen")
    ada.decide("e")
    review.path.write_bytes(backup)
    expect(ada.problem).to_contain_text("was replaced")  # before anything is pressed
    tab.keyboard.press("m")
    expect(ada.problem).to_contain_text(re.compile("not saved.*was replaced"))
    ada.open("look-back")
    expect(tab.locator("main")).to_contain_text("was replaced")
    assert review.path.read_bytes() == backup
