"""The examples in the manual, page by page, on the toy corpus and a toy encoder."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from spacy_pu import defaults
from spacy_pu.io.spreadsheets import write_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# The first rows of the tables that a page's commands write, counted by reading the samples.
TABLES = {
    "counting.md": {
        "systems.xlsx": [
            ["patient", "documents", "Nervous system finding (EX:0002)", "Eye finding (EX:0003)"],
            *(["P1", 2, 3, 0], ["P2", 2, 1, 4], ["P3", 2, 0, 0]),
            *(["P4", 1, 0, 0], ["P5", 1, 2, 0], ["P6", 1, 0, 0]),
        ],
        "pairs.xlsx": [
            ["first_name", "second_name", "sentences", "documents"],
            ["cisplatin", "kidney injury", 4, 3],
            ["heparin", "thrombocytopenia", 2, 2],
        ],
    }
}


def examples(page):
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield code
        else:
            commands = (shlex.split(line, comments=True) for line in code.splitlines())
            yield from (words[1:] for words in commands if words[:1] == ["spacy-pu"])


@pytest.fixture
def _project(tmp_path, monkeypatch, files, encoder, write):
    monkeypatch.chdir(tmp_path)
    for name in (defaults.NER_ENCODER, defaults.DOCUMENT_ENCODER):
        shutil.copytree(encoder, name)  # a folder of a model's name stands in for its download
    for file in vars(files).values():
        write(file.name, file.read_bytes())
        write(f"assets/sample/{file.name}", file.read_bytes())
    shutil.copy(ROOT / "assets/sample/seeds.ris", "seeds.ris")
    shutil.copy(ROOT / "assets/sample/records.csv", "scopus.csv")
    for name in ("notes.csv", "findings.obo", "abstracts.nbib", "chemicals_diseases.csv"):
        shutil.copy(ROOT / "assets/sample" / name, "assets/sample")
    write("terms-2027.csv", files.terms.read_text() + "\nnewmycin,DRUG")
    write("pubmed.nbib", "PMID- 1\nTI  - Owls hunt less beside roads")
    write("new.txt", "They live near bixburg now.")
    write("drugs.txt", "zorbamycin")
    write("doid.obo", "[Term]\nid: X:1\nname: marsh fever")
    write("MRCONSO.RRF", "C0000001|ENG|P|L1|PF|S1|Y|A1||M1|D1|MSH|MH|D1|marsh fever|0|N||")
    write("MRSTY.RRF", "C0000001|T047|B2|Disease or Syndrome|AT1||")
    write_table(Path("reviewed.xlsx"), ["decision", "term", "label"], [["no", "week", "DRUG"]])


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
@pytest.mark.usefixtures("_project", "_quick_training")
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, cli):
    namespace = {"__name__": __name__}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, namespace)
        else:
            result = cli(*example)
            assert result.code == 0, (example, result.err)
    for name, rows in TABLES.get(page.name, {}).items():
        found = CalamineWorkbook.from_path(name).get_sheet_by_index(0).to_python()
        assert [[row[found[0].index(key)] for key in rows[0]] for row in found[: len(rows)]] == rows


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
