"""Training pu_ner from a config, in spaCy's own loop, with a deadline and checkpoints."""

import gc
import time
from collections.abc import Iterable
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training.loop import create_train_batches, train_while_improving
from spacy.util import load_config, registry
from thinc.api import Config, fix_random_seed

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike
from spacy_pu.ner.training import batches  # noqa: F401 - registers the batcher
from spacy_pu.ner.training.checkpoint import Checkpoint
from spacy_pu.ner.training.readers import passage_examples
from spacy_pu.pipeline.pu_ner import find_pu_ner
from spacy_pu.progress import say, task

CHECKPOINT_SECONDS = 30
MIN_STEPS = 20  # a model that has had fewer finds nothing, so these ignore the deadline

_PACKAGE = Path(__file__).parents[2]
CONFIGS = next(p / "configs" for p in (_PACKAGE, _PACKAGE.parent) if (p / "configs").is_dir())


def pipe_config(config: PathLike = "student") -> dict[str, Any]:
    """The settings of pu_ner in a shipped config, or in a config file, for `nlp.add_pipe`."""
    return pu_ner_settings(read_config(config))


def fit(nlp: Language, docs: Iterable[Doc], config: PathLike = "student") -> list[float]:
    """Initialise and train the pipeline's pu_ner as `spacy train` would, and return the losses.

    `config` is a shipped config's name or a file, whose [training] block is used. The other
    components are left as they are, so pu_ner must have a tok2vec of its own.
    """
    return run_training(nlp, docs, read_config(config))


def read_config(name: PathLike, overrides: dict[str, Any] | None = None) -> Config:
    shipped = {path.stem: path for path in sorted(CONFIGS.glob("*.cfg"))}
    path = shipped.get(str(name), Path(name))
    if not path.is_file():
        remedy = f"Give a file, or one of {', '.join(shipped)}."
        raise InputError(f"There is no config {str(name)!r}.", remedy)
    return load_config(path, overrides or {}, interpolate=True)


def pu_ner_settings(config: Config) -> dict[str, Any]:
    return {key: value for key, value in config["components"]["pu_ner"].items() if key != "factory"}


def run_training(
    nlp: Language,
    docs: Iterable[Doc],
    config: Config,
    *,
    deadline: float = inf,
    checkpoint: Checkpoint | None = None,
    initialize: bool = True,
) -> list[float]:
    """Return the loss of each step taken. `deadline` is a reading of `time.monotonic`."""
    tagger, settings = find_pu_ner(nlp), config["training"]
    gc.collect()  # a teacher's encoder is freed only so, as Thinc's models hold cycles
    examples = list(passage_examples(nlp, docs))
    if initialize:
        fix_random_seed(settings["seed"])
        tagger.initialize(lambda: examples, nlp=nlp)
    fix_random_seed(settings["seed"])
    made = registry.resolve({key: settings[key] for key in ("optimizer", "batcher")})
    optimizer = made["optimizer"]
    stream = create_train_batches(nlp, lambda _: examples, made["batcher"], settings["max_epochs"])
    total = settings["max_steps"] + 1  # spaCy counts from step 0
    if not settings["max_steps"]:
        total = len(stream := list(stream))
    first = checkpoint.restore(tagger.model, optimizer) if checkpoint else 0
    if first:
        say(f"Resuming at step {first} of {total}.")
    steps = train_while_improving(
        nlp,
        optimizer,
        islice(stream, first, total),
        lambda: (0.0, {}),  # without gold labels there is nothing to evaluate on
        dropout=settings.get("dropout", 0.1),
        eval_frequency=1,
        accumulate_gradient=1,
        patience=0,
        max_steps=0,
        exclude=[name for name in nlp.pipe_names if name != tagger.name],
        annotating_components=[],
        before_update=None,
    )
    saved, losses = time.monotonic(), []
    with task("Training", total - first) as advance:
        for done, (_, info, _) in enumerate(steps, start=first + 1):
            losses.append(float(info["losses"][tagger.name]))
            advance(1)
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
    for shim in (shim for node in tagger.model.walk() for shim in node.shims):
        shim._model.zero_grad()
    return losses
