"""The back ends that run an encoder: torch and ONNX Runtime."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch

from spacy_pu.errors import InputError

_MAX_CPU_PIECES = 1024
_MAX_GPU_PIECES = 16384
_MAX_PACKED_PIECES = 640  # attention over a packed row costs the square of its length
_PACKED_STEP = 32  # torch compiles and keeps bfloat16 kernels for each length that it meets
# Encoders that take a mask for each pair of pieces, and whose positions are absolute.
_POSITIONS_FROM_ZERO = ("bert", "distilbert", "electra")
_POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert")


def allows_low_precision() -> bool:
    """Whether SPACY_PU_PRECISION allows int8 and bfloat16."""
    choice = os.environ.get("SPACY_PU_PRECISION") or "auto"
    if choice not in ("auto", "float32"):
        raise InputError(f"SPACY_PU_PRECISION is {choice!r}.", "Set it to auto or float32.")
    return choice == "auto"


def uses_bfloat16(device: torch.device, training: bool = False) -> bool:
    """Whether to compute in bfloat16, which unlike float16 needs no loss scaling.

    A GPU predicts in float32: its batches are padded, and padding changes how bfloat16 rounds.
    """
    if not allows_low_precision():
        return False
    if device.type == "cuda":
        return training and torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)()  # older torch lacks it
    return device.type == "cpu" and bool(capabilities.get("avx512_bf16"))


def batch_by_length(lengths: Sequence[int], max_pieces: int) -> Iterator[list[int]]:
    """Indices of similar length together, up to `max_pieces` in a batch with its padding."""
    batch: list[int] = []
    pieces = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        # A further call of the encoder costs about as much as this many pieces of padding.
        wasteful = padded - pieces - lengths[index] > max_pieces // 16
        if batch and (padded > max_pieces or wasteful):
            yield batch
            batch, pieces = [], 0
        batch.append(index)
        pieces += lengths[index]
    if batch:
        yield batch


def batch_without_padding(lengths: Sequence[int], max_pieces: int) -> Iterator[list[int]]:
    """Yield indices of equal length together, up to `max_pieces` in a batch."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, rows in by_length.items():
        size = max(1, max_pieces // length)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def batch_for_packing(lengths: Sequence[int], max_pieces: int) -> Iterator[list[int]]:
    """Deal the indices into the fewest batches that have about `max_pieces` or fewer each."""
    count = min(math.ceil(sum(lengths) / max_pieces), len(lengths))
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return (order[first::count] for first in range(count))


@contextmanager
def _plain_attention(module: Any) -> Iterator[None]:
    """Use plain matrix products, as the fused kernel's backward pass is slow on a CPU."""
    module.set_attn_implementation("eager")
    try:
        yield
    finally:
        module.set_attn_implementation("sdpa")


class TorchBackend:
    """Runs a torch module, and returns its last layer's output or the mean of `layers`."""

    def __init__(self, module: Any, layers: Sequence[int] = ()) -> None:
        self.module, self.layers = module, tuple(layers)
        self.device: torch.device = module.device
        self.width = int(module.config.hidden_size)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Yield the rows to run together."""
        if self.device.type != "cpu":
            return batch_by_length(lengths, _MAX_GPU_PIECES)
        if self._packs:
            return batch_for_packing(lengths, _MAX_PACKED_PIECES)
        # Padding changes how bfloat16 rounds, and a text's result should not depend on its batch.
        if uses_bfloat16(self.device) and not torch.is_grad_enabled():
            return batch_without_padding(lengths, _MAX_CPU_PIECES)
        return batch_by_length(lengths, _MAX_CPU_PIECES)

    def precision(self) -> AbstractContextManager[Any]:
        """Return the context for a series of calls."""
        if uses_bfloat16(self.device, torch.is_grad_enabled()):
            return torch.autocast(self.device.type, torch.bfloat16)
        return nullcontext()

    def __call__(self, ids: torch.Tensor) -> torch.Tensor:
        """Return (rows, pieces, width) for piece ids that are padded with -1."""
        padding, is_piece = getattr(self.module.config, "pad_token_id", None) or 0, ids >= 0
        if not self._packs:
            return self.states(ids.where(is_piece, padding), is_piece.long()).float()
        rows, positions = is_piece.nonzero(as_tuple=True)
        first = padding + 1 if self.module.config.model_type in _POSITIONS_AFTER_PADDING else 0
        filled = partial(torch.nn.functional.pad, pad=(0, -len(rows) % _PACKED_STEP))
        owners, pieces = filled(rows, value=-1), filled(ids[is_piece], value=padding)
        mask = torch.where(owners[:, None] == owners, 0.0, -torch.inf)[None, None]
        with _plain_attention(self.module):
            [packed] = self.states(pieces[None], mask, position_ids=filled(positions)[None] + first)
        states = packed[: len(rows)].float()
        return torch.zeros(*ids.shape, self.width).index_put((rows, positions), states)

    @property
    def _packs(self) -> bool:
        """Whether a batch's rows are joined into one, in which none attends to another.

        A training batch has a few rows of unlike lengths. On a CPU, padding them wastes half the
        work, and a call for each length reads and updates every weight again.
        """
        kinds = _POSITIONS_FROM_ZERO + _POSITIONS_AFTER_PADDING
        is_training = torch.is_grad_enabled() and self.device.type == "cpu"
        return is_training and self.module.config.model_type in kinds

    def states(
        self, ids: torch.Tensor, mask: torch.Tensor | None = None, **inputs: torch.Tensor
    ) -> torch.Tensor:
        """Run the module on piece ids and their attention mask."""
        output = self.module(
            input_ids=ids, attention_mask=mask, output_hidden_states=bool(self.layers), **inputs
        )
        if not self.layers:
            return output.last_hidden_state
        return torch.stack([output.hidden_states[at] for at in self.layers]).mean(dim=0)


class OnnxBackend:
    """Runs on the CPU, and never pads, so a text's vectors do not depend on its batch."""

    device = torch.device("cpu")

    def __init__(self, graph: bytes, width: int) -> None:
        self.graph, self.width = graph, width
        self._sessions: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxBackend, (self.graph, self.width)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Yield the rows to run together, which have one length."""
        return batch_without_padding(lengths, _MAX_CPU_PIECES)

    def precision(self) -> AbstractContextManager[Any]:
        """Return an empty context: the precision is the graph's."""
        return nullcontext()

    def __call__(self, ids: torch.Tensor) -> torch.Tensor:
        """Return (rows, pieces, width) for piece ids."""
        return torch.from_numpy(self._session().run(None, {"ids": ids.numpy()})[0])

    def _session(self) -> Any:
        # A session's threads do not survive a fork.
        if os.getpid() not in self._sessions:
            # Otherwise its official builds report on the machine and the model to their maker.
            os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = torch.get_num_threads()
            options.log_severity_level = 3
            options.add_session_config_entry("session.force_spinning_stop", "1")
            self._sessions[os.getpid()] = onnxruntime.InferenceSession(
                self.graph, options, ["CPUExecutionProvider"]
            )
        return self._sessions[os.getpid()]


Backend = TorchBackend | OnnxBackend
