"""Running an encoder on ONNX Runtime: conversion to float32 and int8, and a check of the result."""

import io
import warnings
from threading import Lock
from typing import Any

import numpy
import torch

from spacy_pu.models.backends import Backend, OnnxBackend, TorchBackend, allows_low_precision

_MIN_COSINE = 0.99
# Model-written. A fixed probe makes the choice depend on the encoder alone.
_PROBE = (
    "On 12 March, Dr Alvarez of the Lisbon clinic gave 40 mg of warfarin to patients with atrial "
    "fibrillation. Shares in the two largest banks fell by 3.5% as traders waited for the vote. "
    "We review how traffic noise changes the songs of urban birds, and what remains unknown. "
)
_OPSET = 20
_ACTIVATION_STEPS = 127
# Without VNNI instructions, x86 sums products in 16 bits, which 8-bit weights can overflow.
_WEIGHT_STEPS = 63
_tracing = Lock()  # torch's exporter keeps its state in globals


def uses_int8(device: torch.device) -> bool:
    """Whether an encoder that is not being trained may run in int8."""
    return allows_low_precision() and device.type == "cpu"


def cache_suffix(device: torch.device) -> str:
    """Name the precision in a cache key, so that a result never depends on earlier runs."""
    return "-int8" if uses_int8(device) else ""


def fastest_backend(reference: TorchBackend, tokenizer: Any, window: int) -> Backend:
    """Return an int8 ONNX back end if it agrees with `reference` on a full window, else that."""
    if not uses_int8(reference.device):
        return reference
    # Only a long input shows faults in local attention.
    text = _PROBE * (window // 50 + 1)
    probe = tokenizer(text, truncation=True, max_length=window, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        try:
            backend = OnnxBackend(quantised(float_graph(reference)), reference.width)
            states = backend(probe)
        except Exception:  # the tracer and the runtime raise all kinds, and torch can do the job
            return reference
        cosines = torch.cosine_similarity(states, reference(probe), dim=-1)
    return backend if cosines.mean() >= _MIN_COSINE else reference


class _Traced(torch.nn.Module):
    def __init__(self, backend: TorchBackend) -> None:
        super().__init__()
        self.module, self._states = backend.module, backend.states

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        # Without a mask, transformers skips local attention on an input as short as the traced one.
        is_local = getattr(self.module.config, "sliding_window", None)
        return self._states(ids, torch.ones_like(ids) if is_local else None)


def float_graph(backend: TorchBackend) -> bytes:
    """Trace a torch encoder into a float32 ONNX graph."""
    file = io.BytesIO()
    with _tracing, torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # The newer exporter needs one more dependency and several times as long.
        torch.onnx.export(
            _Traced(backend).eval(),
            (torch.full((2, 9), 5, device=backend.device),),
            file,
            input_names=["ids"],
            output_names=["states"],
            dynamic_axes={name: {0: "rows", 1: "pieces"} for name in ("ids", "states")},
            opset_version=_OPSET,
            dynamo=False,
        )
    return file.getvalue()


def quantised(graph: bytes) -> bytes:
    """Quantise each product with a weight matrix to int8, with a scale a piece and a column.

    ONNX Runtime's own quantiser has one scale for a whole batch. A few pieces with huge
    activations then cost all the others their precision, and a text's result depends on its batch.
    """
    import onnx
    from onnx.numpy_helper import from_array, to_array

    model = onnx.load_from_string(graph)
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    constants = {"step": numpy.float32(1 / _ACTIVATION_STEPS), "zero": numpy.uint8(128)}
    constants |= {"tiny": numpy.float32(1e-12), "last_axis": numpy.array([-1])}  # type: ignore[dict-item]
    nodes, scaled = [], set()
    for node in model.graph.node:
        matrix = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is None or len(matrix.dims) != 2:
            nodes.append(node)
            continue
        if node.input[0] not in scaled:
            scaled.add(node.input[0])
            nodes += _scaled_rows(node.input[0])
        values = to_array(matrix)
        steps = (abs(values).max(axis=0) / _WEIGHT_STEPS).clip(min=1e-12)
        constants[f"{matrix.name}.int8"] = (values / steps).round().astype("int8")
        constants[f"{matrix.name}.steps"] = steps
        nodes += _integer_product(*node.input, *node.output)
    used = {name for node in nodes for name in node.input}
    tensors = [*weights.values(), *(from_array(numpy.asarray(a), n) for n, a in constants.items())]
    kept = [tensor for tensor in tensors if tensor.name in used]
    body = onnx.helper.make_graph(nodes, "int8", model.graph.input, model.graph.output, kept)
    opsets = [*model.opset_import, onnx.helper.make_opsetid("com.microsoft", 1)]
    result = onnx.helper.make_model(body, opset_imports=opsets, ir_version=model.ir_version)
    return result.SerializeToString()


def _scaled_rows(x: str) -> list[Any]:
    from onnx.helper import make_node

    return [
        make_node("Abs", [x], [f"{x}.size"]),
        make_node("ReduceMax", [f"{x}.size", "last_axis"], [f"{x}.largest"]),
        make_node("Add", [f"{x}.largest", "tiny"], [f"{x}.scale"]),
        make_node("Div", [x, f"{x}.scale"], [f"{x}.unit"]),
        make_node("QuantizeLinear", [f"{x}.unit", "step", "zero"], [f"{x}.uint8"]),
    ]


def _integer_product(x: str, matrix: str, y: str) -> list[Any]:
    from onnx.helper import make_node

    inputs = [f"{x}.uint8", f"{matrix}.int8", "step", f"{matrix}.steps", "zero"]
    return [
        make_node("MatMulIntegerToFloat", inputs, [f"{y}.unit"], domain="com.microsoft"),
        make_node("Mul", [f"{y}.unit", f"{x}.scale"], [y]),
    ]
