"""The student's state on disk, so that a killed run goes on where it stopped."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from spacy_pu.errors import warn
from spacy_pu.models.cache import cache_folder


class Checkpoint:
    """`identity` holds all that decides the run, so only the very same run is ever resumed."""

    def __init__(self, identity: Sequence[bytes | str]) -> None:
        digest = hashlib.sha256()
        for item in identity:
            digest.update(hashlib.sha256(item.encode() if isinstance(item, str) else item).digest())
        self._path: Path = cache_folder() / "checkpoints" / f"{digest.hexdigest()[:32]}.safetensors"
        self._draft = self._path.with_suffix(".part")

    def save(self, step: int, optimizer: torch.optim.Optimizer) -> None:
        tensors = {"step": torch.tensor(step)}
        for number, weights in enumerate(_parameters(optimizer)):
            state = {"weights": weights.detach(), **optimizer.state[weights]}
            tensors |= {f"{number}.{name}": tensor for name, tensor in state.items()}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            save_file(tensors, self._draft)
            self._draft.replace(self._path)
        except (OSError, SafetensorError) as error:
            warn(f"No checkpoint could be saved ({error}); training goes on.", self._path.parent)

    def restore(self, optimizer: torch.optim.Optimizer) -> int:
        """Load the weights and the optimizer's state, and return the number of steps done."""
        try:
            tensors = load_file(self._path)
        except (OSError, SafetensorError):
            return 0
        step, parameters = int(tensors.pop("step")), _parameters(optimizer)
        for key, tensor in tensors.items():
            number, name = key.split(".")
            weights = parameters[int(number)]
            if name == "weights":
                weights.detach().copy_(tensor)
            else:
                optimizer.state[weights][name] = tensor.to(weights.device, copy=True)
        return step

    def discard(self) -> None:
        for path in (self._path, self._draft):
            if path.exists():
                path.unlink()


def _parameters(optimizer: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [weights for group in optimizer.param_groups for weights in group["params"]]
