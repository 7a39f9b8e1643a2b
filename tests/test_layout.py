import ast
import subprocess
import sys
from pathlib import Path

import spacy_pu

ROOT = Path(spacy_pu.__file__).parent
LOWEST_FIRST = [
    {"about", "defaults", "errors", "extras", "limits", "records", "progress", "tokens"},
    {"matching", "risks", "scale"},
    {"rankers", "cache"},
    {"methods", "screening"},
    {"formats"},
    {"models"},
    {"priors"},
    {"pipeline"},
    {"training", "curation"},
    {"deployment", "report"},
    {"metrics"},  # above training, which must never see gold labels
    {"jobs"},
    {"cli"},
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                top, *rest = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                yield from rest[:1] if top == "spacy_pu" else ()


def test_imports_go_down_only():
    level = {part: height for height, parts in enumerate(LOWEST_FIRST) for part in parts}
    for path in ROOT.rglob("*.py"):
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for other in () if part.startswith("__") else imported_parts(path):
            assert level[other] <= level[part], f"{path} imports {other}"


def test_the_command_starts_without_spacy():
    script = "import sys, spacy_pu.cli; print({'spacy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
