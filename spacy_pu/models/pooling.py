"""A model's sentence-transformers configuration: its prompt, pooling and Dense layers.

The library itself truncates long texts, and cannot run on our back ends.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import srsly
import torch
from safetensors.torch import load_file

from spacy_pu.errors import InputError
from spacy_pu.models.loading import model_files

_SETTINGS_FILES = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")
# Each mode with its flag in older configs, in the order in which their results are joined.
_MODES: dict[str, tuple[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]]] = {
    "cls": ("cls_token", lambda states, _: states[0]),
    "max": ("max_tokens", lambda states, _: states.amax(0)),
    "mean": ("mean_tokens", lambda states, _: states.mean(0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda s, _: s.sum(0) / len(s) ** 0.5),
    "weightedmean": (
        "weightedmean_tokens",
        lambda s, weights: (weights * s).sum(0) / weights.sum(),
    ),
    "lasttoken": ("lasttoken", lambda states, _: states[-1]),
}


class Pooling:
    """Turns an encoder's output into one vector. With no configuration, it takes the mean."""

    def __init__(self, folder: Path) -> None:
        names = [path.relative_to(folder).as_posix() for path in model_files(folder)]
        self.files = {
            n: (folder / n).read_bytes() for n in names if "/" in n or n in _SETTINGS_FILES
        }
        modules, inputs, model = (
            srsly.json_loads(self.files.get(name, "{}")) for name in _SETTINGS_FILES
        )
        self.max_pieces: int | None = inputs.get("max_seq_length")
        self.lowercase: bool = inputs.get("do_lower_case", False)
        prompts = model.get("prompts") or {}
        choices = ("document", "passage", "corpus", model.get("default_prompt_name"))
        self.prompt: str = next(filter(None, map(prompts.get, choices)), "")
        self.modes, self.include_prompt = ["mean"], True
        self.layers = torch.nn.Sequential()
        for module in modules:
            kind, path = module["type"].rpartition(".")[2], folder / module["path"]
            if kind == "Pooling":
                self._read_modes(srsly.read_json(path / "config.json"))
            elif kind == "Normalize":
                self.layers.append(_Normalize())
            elif kind == "Dense":
                self.layers.extend(_dense_layers(path))
            elif kind != "Transformer":
                raise _unsupported(f"{kind} module", folder)
        # The caller normalises the result in any case.
        if len(self.layers) and isinstance(self.layers[-1], _Normalize):
            del self.layers[-1]

    def __call__(self, states: torch.Tensor, skipped: int) -> torch.Tensor:
        """Pool one row of (pieces, width), leaving out the first `skipped` pieces."""
        positions = torch.arange(skipped + 1, len(states) + 1).to(states)[:, None]
        return torch.cat([_MODES[mode][1](states[skipped:], positions) for mode in self.modes])

    def save(self, folder: Path) -> None:
        """Write the configuration into an encoder's folder."""
        for name in _SETTINGS_FILES:  # those of an earlier encoder
            (folder / name).unlink(missing_ok=True)
        for name, data in self.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(data)

    def _read_modes(self, config: Any) -> None:
        flagged = [mode for mode, (flag, _) in _MODES.items() if config.get(f"pooling_mode_{flag}")]
        modes = config.get("pooling_mode") or flagged or "mean"
        self.modes = [modes] if isinstance(modes, str) else modes
        self.include_prompt = config.get("include_prompt", True)
        if unknown := set(self.modes) - _MODES.keys():
            raise _unsupported(f"{min(unknown)} pooling")


class _Normalize(torch.nn.Module):
    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(vectors)


def _dense_layers(folder: Path) -> list[torch.nn.Module]:
    config: Any = srsly.read_json(folder / "config.json")
    activation = config.get("activation_function", "torch.nn.Tanh")
    if config.get("use_residual") or not activation.startswith("torch.nn."):
        raise _unsupported("kind of Dense module", folder)
    linear = torch.nn.Linear(
        config["in_features"], config["out_features"], config.get("bias", True)
    )
    file = min(folder.glob("*model.*"))  # safetensors sort first
    is_safetensors = file.suffix == ".safetensors"
    weights = load_file(file) if is_safetensors else torch.load(file, "cpu", weights_only=True)
    linear.load_state_dict({name.removeprefix("linear."): w for name, w in weights.items()})
    return [linear, getattr(torch.nn, activation.rpartition(".")[2])()]


def _unsupported(what: str, path: Path | None = None) -> InputError:
    return InputError(f"This encoder's {what} is not supported.", "Give another encoder.", path)
