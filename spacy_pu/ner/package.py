"""Turning a pipeline folder into wheels, which hold nothing of its corpus or of this machine."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import spacy
import srsly
from huggingface_hub import try_to_load_from_cache
from packaging.version import InvalidVersion, Version
from spacy.cli.package import package as write_source_package
from spacy.language import Language
from wheel.wheelfile import WheelFile

from spacy_pu.about import __version__
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.io.jsonl import read_object
from spacy_pu.io.output import reserved, staged
from spacy_pu.ner.pipelines import loading_pipeline
from spacy_pu.ner.review.figures import as_markdown
from spacy_pu.ner.review.saved_model import DECISIONS_KEY
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.progress import say

LOCAL_ENCODER = "local-encoder"  # a saved pipeline holds the weights, so the name is never read
_LICENCES = ("LICENSE", "LICENSES_SOURCES")  # spaCy's names for them
_WHEEL_TAG = "py3-none-any"


def package(
    model: PathLike,
    output: PathLike,
    *,
    name: str,
    version: str = "0.1.0",
    scores: Mapping[str, Any] | PathLike | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write the pipeline's wheel and spacy-pu's own into `output`, and return their paths.

    Installing the two together stops pip from asking an index for "spacy-pu", a name that
    someone else could register. `scores` is what `evaluate` gave, or a JSON file of it.
    """
    model, output = Path(model), Path(output)
    if not (model / "meta.json").is_file():
        cause = "This is not a pipeline folder."
        raise InputError(cause, "Give a folder that spacy-pu train wrote.", model)
    meta = read_object(model / "meta.json")
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        remedy = "Use lowercase letters, digits and single underscores, as in my_drugs."
        raise InputError(f"{name!r} cannot be a package's name.", remedy)
    try:
        version = str(Version(version))
    except InvalidVersion:
        raise InputError(f"{version!r} is not a version.", "Write it like 1.0.0.") from None
    if isinstance(scores, str | os.PathLike):
        scores = read_object(Path(scores))
    meta |= {
        "name": name.removeprefix(f"{meta['lang']}_"),  # spaCy adds the language again
        "version": version,
        # Whatever spacy train recorded was measured on partial labels, or on none.
        "performance": dict(scores or {}),
        # Later releases open what this one saved, so there is no upper bound.
        "requirements": [
            *(item for item in meta.get("requirements", []) if not item.startswith("spacy-pu")),
            f"spacy-pu>={__version__}",
        ],
    }
    if check := meta.get("spacy_pu", {}).get("check"):
        meta["notes"] = f"{meta.get('notes', '')}\n\n{as_markdown(check)}".strip()  # for the README
    wheel = output / f"{meta['lang']}_{meta['name']}-{meta['version']}-{_WHEEL_TAG}.whl"
    with reserved(wheel, [".whl"], overwrite):
        say(f"Building {wheel.name}...")
        with staged(wheel) as draft:
            _build_pipeline_wheel(model, meta, draft)
    own_wheel = output / f"spacy_pu-{__version__}-{_WHEEL_TAG}.whl"
    if overwrite or not own_wheel.exists():
        with staged(own_wheel) as draft:
            _repack_installed_copy(draft)
    return [wheel, own_wheel]


def _build_pipeline_wheel(model: Path, meta: dict[str, Any], wheel: Path) -> None:
    with tempfile.TemporaryDirectory(dir=wheel.parent) as scratch:
        copy, sources = Path(scratch, "pipeline"), Path(scratch, "sources")
        _save_for_sharing(model, copy, meta)
        sources.mkdir()
        write_source_package(copy, sources, create_sdist=False, require_parent=True)
        # An isolated build would need a package index.
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
        command += ["-C--build-option=--compression=stored"]  # weights hardly compress
        command += ["-o", str(wheel.parent), *map(str, sources.iterdir())]
        build = subprocess.run(command, capture_output=True, text=True)
    if build.returncode:
        # From the whole log, `staged` can tell a full disk.
        log = RuntimeError((build.stdout + build.stderr).strip())
        cause = f"The wheel could not be built: {str(log)[-400:]}"
        raise InputError(cause, "Check the pipeline's meta.json.", model) from log


def _repack_installed_copy(wheel: Path) -> None:
    installed, root = distribution("spacy-pu"), Path(__file__).parents[1]
    # An editable install records its data files but not its source.
    files = {str(file): Path(file.locate()) for file in installed.files or ()}
    files |= {path.relative_to(root.parent).as_posix(): path for path in root.rglob("*")}
    with WheelFile(wheel, "w") as archive:
        for name, path in sorted(files.items()):
            is_code = name.startswith("spacy_pu/") and "__pycache__" not in name
            is_metadata = name.endswith(("/METADATA", "/WHEEL", "/entry_points.txt", "/LICENSE"))
            if path.is_file() and (is_code or is_metadata):
                archive.write(str(path), name)


def _save_for_sharing(model: Path, folder: Path, meta: dict[str, Any]) -> None:
    """Load a pipeline and save it again in `folder`, with this meta and the same output.

    Only what the components write is kept, so no other file of the folder can slip in.
    """
    with loading_pipeline(model):
        nlp = spacy.load(model, exclude=["strings"])  # they hold every word that it has read
    _add_needed_strings(nlp, model)
    local, distrusted = _hide_local_encoders(nlp), dict[str, Any]()
    for _, pipe in nlp.components:
        if isinstance(pipe, DistantRuler):
            pipe.hash_rejections()
            distrusted |= _distrust_listed_forms_only(pipe)
    nlp.to_disk(folder)
    # The other sections are for training, and name its files.
    config, original = spacy.blank("xx").config, nlp.config.interpolate()
    config.update({name: _renamed(original[name], local) for name in ("nlp", "components")})
    config.to_disk(folder / "config.cfg")
    if own := dict(meta.get("spacy_pu", {})):
        own.pop(DECISIONS_KEY, None)  # the key that ties the folder to its review
        own.pop("branches", None)  # they quote the corpus
        if "encoder" in own and not _is_on_hub(own["encoder"]):
            own["encoder"] = LOCAL_ENCODER
        meta = meta | {"spacy_pu": own | {"distrusted": distrusted}}
    srsly.write_json(folder / "meta.json", meta)
    for name in _LICENCES:
        with suppress(FileNotFoundError):
            shutil.copyfile(model / name, folder / name)


def _add_needed_strings(nlp: Language, model: Path) -> None:
    """Restore the labels and the words with vectors, which spaCy's own components look up."""
    for _, pipe in nlp.components:
        for label in getattr(pipe, "labels", ()):
            nlp.vocab.strings.add(label)
    if vectors := nlp.vocab.vectors.key2row:
        for word in srsly.read_json(model / "vocab" / "strings.json"):  # type: ignore[union-attr]
            if nlp.vocab.strings[word] in vectors:
                nlp.vocab.strings.add(word)


def _distrust_listed_forms_only(ruler: DistantRuler) -> dict[str, dict[str, str]]:
    """Drop the distrusted forms that no term matches, which annotations can bring in."""
    matcher = ruler.matcher
    kept = {
        label: {form: reason for form, reason in forms.items() if matcher.similar(form)}
        for label, forms in ruler.distrusted.items()
    }
    ruler.store.set_rules(replace(matcher.rules, distrusted=kept))
    return kept


def _hide_local_encoders(nlp: Language) -> set[str]:
    """Rename the encoders that came from a folder, and return the names that they had."""
    names = {block.get("encoder") for block in nlp.config.interpolate()["components"].values()}
    models: list[Any] = [getattr(pipe, "model", None) for _, pipe in nlp.components]
    for layer in (layer for model in models if hasattr(model, "walk") for layer in model.walk()):
        if layer.attrs.get("has_transformer"):
            names.add(name := layer.attrs["name"])
            layer.attrs["name"] = name if _is_on_hub(name) else LOCAL_ENCODER
            layer.transformer.config.name_or_path = layer.attrs["name"]  # loading set a temp path
    return {name for name in names if isinstance(name, str) and not _is_on_hub(name)}


def _is_on_hub(name: str) -> bool:
    """Whether a name is known to be a public one. A relative path can look just like one."""
    try:
        return not Path(name).exists() and bool(try_to_load_from_cache(name, "config.json"))
    except ValueError:
        return False


def _renamed(section: dict[str, Any], names: set[str]) -> dict[str, Any]:
    def rename(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return _renamed(value, names)
        return LOCAL_ENCODER if key in ("name", "encoder") and str(value) in names else value

    return {key: rename(key, value) for key, value in section.items()}
