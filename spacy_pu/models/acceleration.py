"""Choosing the fastest accurate back end for a frozen encoder."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from spacy_pu.errors import InputError
from spacy_pu.extras import has_extra
from spacy_pu.io.output import staged
from spacy_pu.models.backends import (
    Backend,
    OnnxBackend,
    TorchBackend,
    allows_low_precision,
    uses_bfloat16,
)
from spacy_pu.models.cache import cache_folder
from spacy_pu.models.onnx_graphs import float_graph, quantised
from spacy_pu.progress import say

_MIN_COSINE = 0.99
# Model-written. A fixed probe makes the choice depend on the encoder alone.
_PROBE = (
    "On 12 March, Dr Alvarez of the Lisbon clinic gave 40 mg of warfarin to patients with atrial "
    "fibrillation. Shares in the two largest banks fell by 3.5% as traders waited for the vote. "
    "We review how traffic noise changes the songs of urban birds, and what remains unknown. "
)


def _wants_int8(device: torch.device) -> bool:
    return allows_low_precision() and device.type == "cpu" and has_extra("onnx")


def cache_suffix(device: torch.device) -> str:
    """Name the precision in a cache key, so that a result never depends on earlier runs."""
    return "-int8" if _wants_int8(device) else "-bf16" if uses_bfloat16(device) else ""


def fastest_backend(
    reference: TorchBackend, tokenizer: Any, namespace: str, window: int = 128
) -> Backend:
    """Return an int8 ONNX back end if it agrees with `reference` on a full window, else that.

    The graph is cached under `namespace`. An empty file records that it did not agree.
    """
    if not _wants_int8(reference.device):
        return reference
    path = cache_folder() / "graphs" / f"{namespace}.onnx"
    # Only a long input shows faults in local attention.
    text = _PROBE * (window // 50 + 1)
    probe = tokenizer(text, truncation=True, max_length=window, return_tensors="pt")["input_ids"]
    with suppress(OSError):
        if not (graph := path.read_bytes()):
            return reference
        if _is_accurate(backend := OnnxBackend(graph, reference.width), reference, probe):
            return backend
    return _convert(reference, probe, path)


def _convert(reference: TorchBackend, probe: torch.Tensor, path: Path) -> Backend:
    say("Converting the encoder to int8, once...")
    try:
        backend = OnnxBackend(quantised(float_graph(reference)), reference.width)
    except Exception:  # the tracer and protobuf raise all kinds, and torch can do the job
        return reference
    accurate = _is_accurate(backend, reference, probe)
    with suppress(InputError), staged(path) as draft:
        draft.write_bytes(backend.graph if accurate else b"")
    return backend if accurate else reference


def _is_accurate(backend: Backend, reference: Backend, probe: torch.Tensor) -> bool:
    try:
        states = backend(probe)
    except Exception:  # ONNX Runtime's errors, as for a damaged file, share no base class
        return False
    with torch.inference_mode():
        cosines = torch.cosine_similarity(states, reference(probe), dim=-1)
    return bool(cosines.mean() >= _MIN_COSINE)
