"""Each report as it is written, and as headless Chromium builds it."""

import re
from pathlib import Path

import pytest

import spacy_pu

SAMPLE = Path(__file__).parents[1] / "assets" / "sample"
MARKUP = "<script>document.title='x'</script><img src=x>"
ESCAPED = "&lt;script&gt;"


@pytest.fixture(params=["file", pytest.param("browser", marks=pytest.mark.xdist_group("browser"))])
def page(request):
    def rendered(path):
        html = path.read_text(encoding="utf-8")
        if request.param == "browser":
            tab = request.getfixturevalue("tab")
            tab.goto(path.as_uri())
            html = tab.content()
        assert not re.search(r"<(script|img|link|iframe)|href=", html, re.IGNORECASE)
        return html

    return rendered


def test_audit(page, write, tmp_path):
    corpus = write("c.txt", f"{MARKUP} zorbamycin")
    terms = write("t.csv", f"term,label\nzorbamycin,{MARKUP}\n{MARKUP}!,X")
    spacy_pu.audit(corpus, terms, report=tmp_path / "r.html")
    html = page(tmp_path / "r.html")
    assert ESCAPED in html
    assert re.search(r"<mark[^>]*>\s*zorbamycin", html)


def test_train(page, model):
    html = page(model / "report.html")
    colours = dict(re.findall(r"<mark[^>]*background: (#\w+).*?· (\w+)", html, re.DOTALL))
    assert sorted(colours.values()) == ["list", "model"]
    assert html.count("<polyline") == 2


def test_expand(page, write, tmp_path):
    extra = write("extra.csv", f"title\n{MARKUP} Traffic noise changes the song of urban birds")
    inputs = SAMPLE / "seeds.ris", [SAMPLE / "records.csv", extra]
    spacy_pu.expand(*inputs, ranker="lexical", report=tmp_path / "r.html")
    html = page(tmp_path / "r.html")
    assert ESCAPED in html and 'id="cut-off"' in html
    assert '<span class="word">noise</span>' in html
