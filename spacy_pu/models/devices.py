"""Choosing the device."""

from thinc.api import require_gpu, set_gpu_allocator

from spacy_pu.errors import InputError, first_line


def use_device(gpu_id: int) -> None:
    """Must come before any model is made, since Thinc fixes a model's device then."""
    if gpu_id < 0:
        return
    try:
        require_gpu(gpu_id)
        set_gpu_allocator("pytorch")
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"GPU {gpu_id} cannot be used ({first_line(error)}).",
            "Install a CUDA build of torch and CuPy (cupy-cuda12x), or leave out --gpu-id.",
        ) from error
