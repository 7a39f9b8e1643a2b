"""Saving a copy of a pipeline that holds nothing of its corpus or of the machine that made it."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import spacy
import srsly
from huggingface_hub import try_to_load_from_cache
from spacy.language import Language

from spacy_pu.ner.pipelines import loading_pipeline
from spacy_pu.pipeline.distant_ruler import DistantRuler

LOCAL_ENCODER = "local-encoder"  # a saved pipeline holds the weights, so the name is never read
_LICENCES = ("LICENSE", "LICENSES_SOURCES")  # spaCy's names for them


def save_for_sharing(model: Path, folder: Path, meta: dict[str, Any]) -> None:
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
        own.pop("decisions", None)  # the key that ties the folder to its review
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
    ruler.store.listed = matcher.with_rules(replace(matcher.rules, distrusted=kept))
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
