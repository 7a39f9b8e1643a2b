from pathlib import Path

from playwright.sync_api import expect

import spacy_pu
from spacy_pu.io.jsonl import write_jsonl

SAMPLE = Path(__file__).parents[3] / "assets" / "sample"
MARKUP = "<script>document.title='x'</script><img src=x>"


def opened(tab, button):
    """Press a number, and return the sentences and the marked words that it shows."""
    button.click()
    shown = tab.locator("[popover]:popover-open")
    found = shown.locator("li").all_inner_texts(), shown.locator("mark").all_inner_texts()
    shown.get_by_role("button", name="Close").click()
    expect(shown).to_have_count(0)
    return sorted(found[0]), sorted(found[1])


def test_each_number_opens_its_sentences(tab, tmp_path):
    ontology, page = SAMPLE / "findings.obo", tmp_path / "r.html"
    spacy_pu.label(SAMPLE / "notes.csv", f"Finding={ontology}", tmp_path / "m.jsonl")
    spacy_pu.count(tmp_path / "m.jsonl", page, terms=ontology)
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(page.as_uri())
    assert requests == [page.as_uri()]

    top = tab.locator("#concepts tr").nth(1)
    assert top.inner_text().split() == ["Cataract", "EX:0020", "Finding", "2", "2"]
    assert opened(tab, top.get_by_role("button").first)[0] == [
        "Cataracts were removed in April. n4",
        "Exam: bilateral cataracts and nystagmus. n3",
    ]
    eye = tab.locator("#hierarchy summary", has_text="Eye finding")
    assert eye.get_by_role("button").all_inner_texts() == ["4", "2"]
    words = ["Cataracts", "Optic atrophy", "cataracts", "nystagmus"]
    assert opened(tab, eye.get_by_role("button").first)[1] == words
    eye.get_by_text("Eye finding").click()
    expect(tab.locator("#hierarchy .leaf", has_text="Nystagmus")).to_be_visible()

    year = tab.locator("#trends tr", has_text="2024")
    assert opened(tab, year.get_by_role("button").nth(1))[1] == ["Cataracts"]
    pair = tab.locator("#pairs tr", has_text="Scoliosis")
    assert opened(tab, pair.get_by_role("button").first)[1] == ["scoliosis", "tremor"]
    negated = tab.locator("#summary").get_by_role("button", name="7", exact=True)
    assert "He denies seizures. n3" in opened(tab, negated)[0]

    unopened = "all => all.filter(one => !one.popoverTargetElement).length"
    assert tab.locator("button").evaluate_all(unopened) == 0
    assert not tab.locator("td.number:not(:has(button))").count()


def test_users_text_stays_text_and_a_large_count_shows_a_sample(tab, tmp_path):
    text = f"{MARKUP} {MARKUP}"
    spans = [
        {
            "start": at,
            "end": at + len(MARKUP),
            "label": MARKUP,
            "id": f"{MARKUP}{at}",
            "name": MARKUP,
        }
        | {"is_negated": False}
        for at in (0, len(MARKUP) + 1)
    ]
    records = [
        {"text": text, "spans": spans, "id": f"{MARKUP}{n}", MARKUP: MARKUP} for n in range(30)
    ]
    write_jsonl(tmp_path / "m.jsonl", records)
    spacy_pu.count(tmp_path / "m.jsonl", by=MARKUP, report=tmp_path / "r.html")
    tab.goto((tmp_path / "r.html").as_uri())
    assert tab.title() == "Counts" and not tab.locator("script, img").count()
    for section in ("concepts", "trends", "pairs"):
        expect(tab.locator(f"#{section}")).to_contain_text(MARKUP)
        sentences, marked = opened(tab, tab.locator(f"#{section} button").first)
        assert len(sentences) == 10 and set(marked) == {MARKUP}
    assert len(set(sentences)) == 10
    assert "A random 10 of 30 sentences." in tab.locator("[popover]").last.text_content()
