"""Checkpoints, from which an interrupted run continues."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from thinc.api import Model, Optimizer, torch2xp

from spacy_pu.errors import warn
from spacy_pu.models.cache import cache_folder


class Checkpoint:
    """The trained weights and Adam's moments, filed under a hash of `identity`.

    `identity` holds all that decides the run, so that only the very same run is ever resumed.
    """

    def __init__(self, identity: Iterable[bytes | str]) -> None:
        digest = hashlib.sha256()
        for item in identity:
            digest.update(hashlib.sha256(item.encode() if isinstance(item, str) else item).digest())
        self._path = cache_folder() / "checkpoints" / f"{digest.hexdigest()[:32]}.safetensors"

    def save(self, steps_done: int, model: Model, optimizer: Optimizer) -> None:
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
        for path in (self._path, self._path.with_suffix(".part")):
            with suppress(OSError):
                path.unlink()


def _parameters(model: Model) -> Iterator[tuple[str, tuple[int, str], Any]]:
    """Each parameter's name, its optimizer key (which varies between runs), and its array."""
    for number, node in enumerate(model.walk()):
        for name in filter(node.has_param, node.param_names):
            yield f"{number}.{name}", (node.id, name), node.get_param(name)
        for shim in node.shims:
            for name, weights in shim._model.named_parameters():
                yield f"{number}.{name}", (shim.id, name), torch2xp(weights.data)
