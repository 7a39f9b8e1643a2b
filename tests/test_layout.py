import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import spacy_pu

ROOT = Path(spacy_pu.__file__).parent
LOWEST_FIRST = [
    {"about", "defaults", "errors", "extras", "progress", "text"},
    {"io"},
    {"context", "options", "risks", "scale"},
    {"records"},
    {"migrations"},
    {"rankers"},
    {"methods", "models"},
    {"terms"},
    {"teacher"},
    {"pipeline"},
    {"ner", "screening"},
    {"web"},
    {"cli"},
]
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): path
    for path in ROOT.rglob("*.py")
    if not path.name.startswith("__")
}


def imported_by(module):
    """The package's own modules that a module imports, at any depth of its code."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return found & MODULES.keys()


def test_imports_go_down_only_and_the_two_jobs_stay_apart():
    level = {part: height for height, parts in enumerate(LOWEST_FIRST) for part in parts}
    for module in MODULES:
        part = module.split(".")[1]
        for other in {name.split(".")[1] for name in imported_by(module)} - {part}:
            assert level[other] < level[part] or not level[part], f"{module} imports {other}"
            assert level[other] <= level[part], f"{module} imports {other}"


def test_what_the_pages_share_knows_neither_job():
    for module in ("spacy_pu.web.app", "spacy_pu.web.job", "spacy_pu.web.server"):
        assert not {name.split(".")[1] for name in imported_by(module)} & {"ner", "screening"}


def test_no_imports_form_a_cycle():
    TopologicalSorter({module: imported_by(module) for module in MODULES}).prepare()


def test_only_the_command_can_reach_the_scoring_on_gold_labels():
    assert not [module for module in MODULES if "spacy_pu.ner.evaluate" in imported_by(module)]


def test_the_command_starts_without_spacy():
    script = "import sys, spacy_pu.cli; print({'spacy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
