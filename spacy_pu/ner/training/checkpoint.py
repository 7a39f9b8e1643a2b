"""Checkpoints, from which an interrupted run continues."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from spacy.tokens import Doc, DocBin
from thinc.api import Config, Model, Optimizer, torch2xp

from spacy_pu.about import __version__
from spacy_pu.errors import warn
from spacy_pu.models.cache import cache_folder
from spacy_pu.models.loading import fingerprint_files, model_files, model_folder
from spacy_pu.teacher.record import TeacherRecord


class Checkpoint:
    """The trained weights and Adam's moments, in the cache.

    The file is named by a hash of all that decides the run, so that no other run resumes from it.
    """

    def __init__(self, taught: Sequence[Doc], config: Config) -> None:
        record = replace(TeacherRecord.from_docs(taught), seconds=0)
        encoder = fingerprint_files(model_files(model_folder(str(record.encoder))))
        digest = hashlib.sha256(repr([__version__, config, record, encoder]).encode())
        digest.update(DocBin(["ENT_IOB", "ENT_TYPE"], docs=taught).to_bytes())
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
