"""The public names: those that the manual shows, or that an earlier one showed.

api.txt pins them, so a name stays checked when the manual no longer mentions it.
`python -m tests.compatibility.surface` adds the manual's new names to it, and never removes one.
"""

import dataclasses
import inspect
import re
from pathlib import Path
from typing import get_args, get_type_hints

import spacy
import typer

import spacy_pu
from spacy_pu import rankers, risks
from spacy_pu.cli import app

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("api.txt")
COMPONENTS = ("distant_ruler", "term_linker", "pu_ner", "mention_context", "doc_expander")
REGISTRIES = ("architectures", "readers", "batchers", "optimizers", "misc")


def documented_words(root=ROOT):
    """The words in the manual's code, apart from the section that names the package's parts."""
    pages = [root / "README.md", *root.glob("docs/*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    text = re.sub(r"^## Architecture\n.*?^## ", "## ", text, flags=re.DOTALL | re.MULTILINE)
    return words_in(" ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL)))


def words_in(code):
    """Its words and dotted names. `--n-process` also stands for `n_process`."""
    words = set(re.findall(r"\w+", code)) | set(re.findall(r"[\w.-]+", code))
    return words | {word[2:].replace("-", "_") for word in words if word.startswith("--")}


def parameters(function):
    """Its parameters. One that can be passed by position has that after it, as in `corpus@1`."""
    found = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return [p.name if p.kind is p.KEYWORD_ONLY else f"{p.name}@{n}" for n, p in enumerate(found, 1)]


def own_members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("spacy_pu")]
    names = [name for base in ours for name in (*vars(base), *inspect.get_annotations(base))]
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def result_fields(hint, seen=()):
    """The fields of what a function returns, at any depth, whatever their classes are called."""
    if dataclasses.is_dataclass(hint) or hasattr(hint, "_fields"):
        if hint not in seen:
            yield from own_members(hint)
            for inner in get_type_hints(hint).values():
                yield from result_fields(inner, (*seen, hint))
    else:
        for inner in get_args(hint):
            yield from result_fields(inner, seen)


def of_function(name, function):
    yield name, parameters(function)
    if fields := list(result_fields(get_type_hints(function).get("return"))):
        yield f"{name} returns", fields


def of_class(name, kind, shown):
    yield f"{name} has", own_members(kind)
    for member in shown.intersection(own_members(kind)):
        if inspect.isfunction(method := getattr(kind, member, None)):
            yield from of_function(f"{name}.{member}", method)


def entries(shown):
    for module in (spacy_pu, risks, rankers):
        yield f"{module.__name__} has", module.__all__
        for name in shown.intersection(module.__all__):
            if inspect.isfunction(value := getattr(module, name)):
                yield from of_function(name, value)
            elif inspect.isclass(value) and not issubclass(value, Exception):
                yield from of_class(name, value, shown)
    for kind in (spacy_pu.Review, spacy_pu.ModelReview):
        yield kind.__name__, parameters(kind)
    for command in typer.main.get_command(app).commands.values():
        options = [p for p in command.params if p.param_type_name == "option"]
        yield f"spacy-pu {command.name}", [n for p in options for n in p.opts + p.secondary_opts]
    nlp = spacy.blank("en")
    for name in COMPONENTS:
        yield from of_class(name, type(nlp.add_pipe(name)), shown)
        yield f"{name} settings", list(nlp.get_factory_meta(name).default_config)
    for registry in REGISTRIES:
        for name, function in getattr(spacy.registry, registry).get_all().items():
            if name.startswith("spacy_pu.") and name in shown:
                yield name, [parameter.partition("@")[0] for parameter in parameters(function)]


def named_by(shown):
    """Map each thing that these words name to those of its members, options or parameters."""
    return {
        name: [item for item in dict.fromkeys(items) if item.partition("@")[0] in shown]
        for name, items in sorted(entries(shown))
    }


def pinned():
    """What api.txt holds, in the form that `named_by` gives."""
    lines = PINNED.read_text(encoding="utf-8").splitlines()
    return {name: items.split() for name, items in (line.split(":") for line in lines)}


def surface():
    """What the code has of the names that are pinned, or that the manual shows."""
    names = named_by(documented_words())
    existing = named_by(words_in(PINNED.read_text(encoding="utf-8")))
    for name, items in pinned().items():
        if name in existing:
            names.setdefault(name, []).extend(item for item in items if item in existing[name])
    return names


def pin(names):
    """Add to api.txt."""
    old = pinned()
    lines = [
        " ".join([f"{name}:", *dict.fromkeys([*old.get(name, ()), *names.get(name, ())])])
        for name in sorted(old | names)
    ]
    PINNED.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    pin(surface())
