"""Selecting the CPU or a GPU."""

import torch
from thinc.api import get_current_ops, has_cupy, require_cpu, require_gpu, set_gpu_allocator

from spacy_pu.errors import InputError, first_line


def use_device(gpu_id: int) -> None:
    """Select a GPU, or the CPU for -1. Call it first: Thinc fixes a model's device at creation."""
    if gpu_id < 0:
        if get_current_ops().device_type != "cpu":
            require_cpu()
        return
    try:
        # Thinc checks only CuPy, and torch would fail later with a bare assertion.
        if has_cupy and not torch.cuda.is_available():
            raise ValueError("CuPy is installed, but this build of torch does not find a GPU")
        require_gpu(gpu_id)
        set_gpu_allocator("pytorch")
    except (ValueError, RuntimeError) as error:
        require_cpu()
        cuda = (torch.version.cuda or "").partition(".")[0]
        needed = f"cupy-cuda{cuda}x" if cuda else "a CUDA build of torch and spacy-pu[gpu]"
        cause = f"GPU {gpu_id} cannot be used ({first_line(error)})."
        raise InputError(cause, f"Install {needed}, or leave out --gpu-id.") from error
