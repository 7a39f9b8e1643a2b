"""Optional dependencies."""

from importlib.util import find_spec

from spacy_pu.errors import InputError

_MODULES = {"onnx": ("onnx", "onnxruntime"), "pandas": ("pandas",), "ray": ("ray",)}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require_extra(extra: str) -> None:
    if not has_extra(extra):
        modules = " ".join(_MODULES[extra])
        raise InputError(f"The {extra} extra is not installed.", f"Run: pip install {modules}")
