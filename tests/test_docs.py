"""The examples in the manual, page by page, on the toy corpus and a toy encoder."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from scripts import reference
from spacy_pu import defaults
from spacy_pu.io.spreadsheets import write_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MAX_WORDS = 12_000
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# The first rows of the tables that a page's commands write, counted by reading the samples.
TABLES = {
    "text-mining.md": {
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


def check_tables(tables):
    for name, rows in tables.items():
        found = CalamineWorkbook.from_path(name).get_sheet_by_index(0).to_python()
        assert [[row[found[0].index(key)] for key in rows[0]] for row in found[: len(rows)]] == rows


@pytest.fixture
def _project(tmp_path, monkeypatch, files, encoder, write):
    monkeypatch.chdir(tmp_path)
    for name in (defaults.NER_ENCODER, defaults.DOCUMENT_ENCODER):
        shutil.copytree(encoder, name)  # a folder of a model's name stands in for its download
    for file in vars(files).values():
        write(file.name, file.read_bytes())
        write(f"assets/sample/{file.name}", file.read_bytes())
    write("test.jsonl", files.gold.read_bytes())
    for path in (ROOT / "assets/sample").iterdir():
        if not Path(path.name).exists():
            shutil.copy(path, path.name)
    write("terms-2027.csv", files.terms.read_text() + "\nnewmycin,DRUG")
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
    check_tables(TABLES.get(page.name, {}))


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
@pytest.mark.usefixtures("_project", "_quick_training")
def test_the_counting_recipes_give_the_same_tables_with_a_model(cli):
    for command in (
        "train notes.csv --terms findings.obo --branch Finding=EX:0001 -o findings",
        "tag findings notes.csv -o findings.jsonl",
        "count findings.jsonl --terms findings --roll-up EX:0001 --by patient --matrix "
        "-o systems.xlsx",
        "train abstracts.nbib --terms chemicals_diseases.csv -o chemicals",
        "tag chemicals abstracts.nbib -o chemicals.jsonl",
        "count chemicals.jsonl --pairs Chemical,Disease -o pairs.xlsx --report pairs.html",
    ):
        result = cli(*command.split())
        assert result.code == 0, (command, result.err)
    check_tables(TABLES["text-mining.md"])


def test_the_checked_tables_belong_to_pages_that_run():
    assert TABLES.keys() <= {page.name for page in PAGES if any(examples(page))}


def test_the_manual_stays_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) <= MAX_WORDS


def test_the_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.render(), "Run make reference."


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "benchmarks/README.md", ROOT / "CHANGELOG.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
