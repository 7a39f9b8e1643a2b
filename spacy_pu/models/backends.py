"""What runs an encoder: torch, or ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import torch

from spacy_pu.models.windows import batch_by_length

_CPU_BATCH_PIECES = 1024
_GPU_BATCH_PIECES = 16384


class Backend(Protocol):
    @property
    def device(self) -> torch.device: ...

    @property
    def width(self) -> int: ...

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """The rows to run together."""
        ...

    def __call__(self, ids: torch.Tensor) -> torch.Tensor:
        """(rows, pieces, width) for piece ids that are padded with -1."""
        ...


class TorchBackend:
    """With `layers`, the mean output of those layers is given instead of the last one's."""

    def __init__(self, module: Any, layers: Sequence[int] = ()) -> None:
        self.module, self.layers = module, tuple(layers)

    @property
    def device(self) -> torch.device:
        return self.module.device

    @property
    def width(self) -> int:
        return int(self.module.config.hidden_size)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        budget = _CPU_BATCH_PIECES if self.device.type == "cpu" else _GPU_BATCH_PIECES
        return batch_by_length(lengths, budget)

    def __call__(self, ids: torch.Tensor) -> torch.Tensor:
        padding = getattr(self.module.config, "pad_token_id", None) or 0
        with self._precision():
            return self.states(ids.where(ids >= 0, padding), (ids >= 0).long()).float()

    def states(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        output = self.module(
            input_ids=ids, attention_mask=mask, output_hidden_states=bool(self.layers)
        )
        if not self.layers:
            return output.last_hidden_state
        return torch.stack([output.hidden_states[at] for at in self.layers]).mean(dim=0)

    def _precision(self) -> torch.autocast:
        # Unlike float16, bfloat16 trains without scaling the loss.
        on_gpu = self.device.type == "cuda"
        half = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda" if on_gpu else "cpu", torch.bfloat16, enabled=half)


class OnnxBackend:
    """Runs on the CPU, and never pads, so a text's vectors do not depend on its batch."""

    device = torch.device("cpu")

    def __init__(self, graph: bytes, width: int) -> None:
        self.graph, self.width = graph, width
        self._sessions: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxBackend, (self.graph, self.width)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        by_length = defaultdict(list)
        for index, length in enumerate(lengths):
            by_length[length].append(index)
        for length, rows in by_length.items():
            size = max(1, _CPU_BATCH_PIECES // length)
            yield from (rows[start : start + size] for start in range(0, len(rows), size))

    def __call__(self, ids: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self._session().run(None, {"ids": ids.numpy()})[0])

    def _session(self) -> Any:
        # A session's threads do not survive a fork.
        if os.getpid() not in self._sessions:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = torch.get_num_threads()
            options.log_severity_level = 3
            options.add_session_config_entry("session.force_spinning_stop", "1")
            self._sessions[os.getpid()] = onnxruntime.InferenceSession(
                self.graph, options, ["CPUExecutionProvider"]
            )
        return self._sessions[os.getpid()]
