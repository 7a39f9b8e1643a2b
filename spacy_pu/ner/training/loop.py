"""Training pu_ner from a config as `spacy train` does, with a deadline and checkpoints."""

import gc
import hashlib
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from math import inf
from pathlib import Path
from threading import Event
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config, registry
from thinc.api import Config, Model, Optimizer, fix_random_seed, torch2xp

from spacy_pu.about import __version__
from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike
from spacy_pu.models.cache import cache_folder
from spacy_pu.models.loading import fingerprint_files, model_files, model_folder
from spacy_pu.ner.training import batches  # noqa: F401 - registers the batcher
from spacy_pu.ner.training.readers import passage_examples
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.negatives import flags, rejected_places
from spacy_pu.pipeline.pu_ner import find_pu_ner
from spacy_pu.pipeline.targets import UNSURE_BOUNDARIES_KEY
from spacy_pu.pipeline.term_linker import TermLinker
from spacy_pu.progress import say, task
from spacy_pu.teacher.record import TeacherRecord

CHECKPOINT_SECONDS = 30
MIN_STEPS = 20  # a model that has had fewer finds nothing, so these ignore the deadline

_DIGESTED: list[Any] = ["ORTH", "SPACY", "ENT_IOB", "ENT_TYPE"]
_PACKAGE = Path(__file__).parents[2]
CONFIGS = next(p / "configs" for p in (_PACKAGE, _PACKAGE.parent) if (p / "configs").is_dir())


class Checkpoint:
    """The trained weights and Adam's moments, in the cache.

    The file is named by a hash of all that decides the run, so that no other run resumes from it.
    """

    def __init__(self, taught: Sequence[Doc]) -> None:
        record = replace(TeacherRecord.from_docs(taught), seconds=0)
        encoder = fingerprint_files(model_files(model_folder(str(record.encoder))))
        settings = [__version__, read_config("student"), record, encoder]
        digest = hashlib.sha256(repr(settings).encode())
        for doc in taught:
            digest.update(b"%d," % len(doc) + doc.to_array(_DIGESTED).tobytes())
            unsure = [span.start for span in doc.spans.get(UNSURE_BOUNDARIES_KEY, ())]
            digest.update(repr([unsure, sorted(rejected_places(doc)), flags(doc)]).encode())
        self._path = cache_folder() / "checkpoints" / f"{digest.hexdigest()[:32]}.safetensors"

    def save(self, steps_done: int, model: Model, optimizer: Optimizer) -> None:
        """Write the checkpoint. A failure only warns, so that training goes on."""
        arrays = {"steps": model.ops.xp.asarray([steps_done])}
        for name, key, weights in _parameters(model):
            if key in optimizer.mom1:
                moments = {f"{name}/1": optimizer.mom1[key], f"{name}/2": optimizer.mom2[key]}
                arrays |= {name: weights, **moments}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft = self._path.with_suffix(".part")
            save_file({name: model.ops.to_numpy(array) for name, array in arrays.items()}, draft)
            draft.replace(self._path)
        except (OSError, SafetensorError) as error:
            warn(f"No checkpoint could be saved ({error}); training goes on.", self._path.parent)

    def restore(self, model: Model, optimizer: Optimizer) -> int:
        """Load the checkpoint, if there is one, and return the number of steps done."""
        try:
            arrays = {name: model.ops.xp.asarray(a) for name, a in load_file(self._path).items()}
        except (OSError, SafetensorError):
            return 0
        steps_done = int(arrays["steps"][0])
        for name, key, weights in _parameters(model):
            if name in arrays:
                weights[...] = arrays[name]
                optimizer.mom1[key], optimizer.mom2[key] = arrays[f"{name}/1"], arrays[f"{name}/2"]
                optimizer.nr_update[key] = steps_done
        for _ in range(steps_done):
            optimizer.step_schedules()
        return steps_done

    def discard(self) -> None:
        """Delete the checkpoint."""
        for path in (self._path, self._path.with_suffix(".part")):
            with suppress(OSError):
                path.unlink()


def _parameters(model: Model) -> Iterator[tuple[str, tuple[int, str], Any]]:
    """Each parameter's name, its optimizer key (which varies between runs), and its array."""
    for number, node in enumerate(model.walk()):
        for name in filter(node.has_param, node.param_names):
            yield f"{number}.{name}", (node.id, name), node.get_param(name)
        if hasattr(node, "transformer"):
            [shim] = [shim for layer in node.walk() for shim in layer.shims]
            for name, weights in node.transformer.named_parameters():
                yield f"{number}.{name}", (shim.id, name), torch2xp(weights.data)


def pipe_config(config: PathLike = "student") -> dict[str, Any]:
    """Return pu_ner's settings in a shipped config or a config file, for `nlp.add_pipe`."""
    return pu_ner_settings(read_config(config))


def fit(
    nlp: Language,
    docs: Iterable[Doc],
    config: PathLike = "student",
    *,
    overrides: Mapping[str, Any] | None = None,
    deadline: float = inf,
    checkpoint: Checkpoint | None = None,
) -> list[float]:
    """Initialise and train the pipeline's pu_ner, and return the loss of each step.

    `config` is a shipped config's name or a file, and `overrides` are as for `spacy train`. Its
    pu_ner is added if the pipeline has none. "student" follows the plan in Docs from `teach`, and
    a distant_ruler is told the terms that the teacher distrusted. A term_linker's score is fitted.
    No other component is trained, so pu_ner must have a tok2vec of its own.
    """
    record = TeacherRecord.from_docs(docs := list(docs))
    planned = record.overrides if config == "student" else {}
    settings = read_config(config, {**planned, **(overrides or {})})
    if "pu_ner" not in nlp.pipe_factories.values():
        linkers = (name for name in nlp.pipe_names if nlp.pipe_factories[name] == "term_linker")
        nlp.add_pipe("pu_ner", config=pu_ner_settings(settings), before=next(linkers, None))
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, DistantRuler):
            pipe.distrust(record.distrusted)
        elif isinstance(pipe, TermLinker):
            pipe.fit((doc.text for doc in docs), open_labels=record.annotated)
    return run_training(nlp, docs, settings, deadline=deadline, checkpoint=checkpoint)


def read_config(name: PathLike, overrides: dict[str, Any] | None = None) -> Config:
    """Read a shipped config by its name, or a config file."""
    shipped = {path.stem: path for path in sorted(CONFIGS.glob("*.cfg"))}
    path = shipped.get(str(name), Path(name))
    if not path.is_file():
        remedy = f"Give a file, or one of {', '.join(shipped)}."
        raise InputError(f"There is no config {str(name)!r}.", remedy)
    return load_config(path, overrides or {}, interpolate=True)


def pu_ner_settings(config: Config) -> dict[str, Any]:
    """Return pu_ner's block of a config, without its factory."""
    return {key: value for key, value in config["components"]["pu_ner"].items() if key != "factory"}


def run_training(
    nlp: Language,
    docs: Iterable[Doc],
    config: Config,
    *,
    deadline: float = inf,
    checkpoint: Checkpoint | None = None,
    initialize: bool = True,
    cancel: Event | None = None,
) -> list[float]:
    """Train pu_ner, and return each step's loss. `deadline` is a reading of `time.monotonic`.

    Setting `cancel` ends the run after its present step.
    """
    tagger, settings = find_pu_ner(nlp), config["training"]
    gc.collect()  # a teacher's encoder is freed only so, as Thinc's models hold cycles
    if not (examples := list(passage_examples(nlp, docs))):
        raise InputError("There is no text to learn from.", "Give Docs that have tokens.")
    if initialize:
        fix_random_seed(settings["seed"])
        tagger.initialize(lambda: examples, nlp=nlp)
    fix_random_seed(settings["seed"])
    made = registry.resolve({key: settings[key] for key in ("optimizer", "batcher")})
    optimizer = made["optimizer"]
    stream: Iterable[list[Example]] = _batches(examples, made["batcher"], settings["max_epochs"])
    total = settings["max_steps"] + 1  # spaCy counts from step 0
    if not settings["max_steps"]:
        total = len(stream := list(stream))
    first = checkpoint.restore(tagger.model, optimizer) if checkpoint else 0
    if first:
        say(f"Resuming at step {first} of {total}.")
    saved, losses = time.monotonic(), []
    with task("Training", total - first) as advance:
        for done, batch in enumerate(islice(stream, first, total), start=first + 1):
            # spacy train sorts a batch too, and the order decides how its sums are rounded.
            loss = tagger.update(sorted(batch, key=len), drop=settings.get("dropout", 0.1))
            tagger.finish_update(optimizer)
            optimizer.step_schedules()
            losses.append(float(loss[tagger.name]))
            advance(1)
            if cancel and cancel.is_set():
                break
            if time.monotonic() > deadline and MIN_STEPS <= done < total:
                warn(
                    f"The time ran out after {done} of {total} steps, so this seed may give "
                    "another model next time. Allow more with --minutes."
                )
                break
            if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                checkpoint.save(done, tagger.model, optimizer)
                saved = time.monotonic()
    optimizer.mom1.clear()  # the moments and the gradients are three times the weights' size
    optimizer.mom2.clear()
    for node in tagger.model.walk():
        if hasattr(node, "transformer"):
            node.transformer.zero_grad()
    return losses


def _batches(examples: list[Example], batcher: Callable, epochs: int) -> Iterator[list[Example]]:
    """Shuffle and batch the examples for this many epochs, or without end for 0 or -1."""
    for _ in range(epochs) if epochs > 0 else count():
        random.shuffle(examples)
        yield from batcher(examples)
