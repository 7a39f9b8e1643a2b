"""Converting a torch encoder to an ONNX graph, in float32 or int8. Needs the onnx extra."""

import io
import warnings
from typing import Any

import numpy
import torch

from spacy_pu.models.backends import TorchBackend

_OPSET = 20
_ACTIVATION_STEPS = 127
# Without VNNI instructions, x86 sums products in 16 bits, which 8-bit weights can overflow.
_WEIGHT_STEPS = 63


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
    with warnings.catch_warnings(action="ignore"):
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
