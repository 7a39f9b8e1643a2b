"""Running an encoder on ONNX Runtime: conversion to float32 and int8, and a check of the result."""

import io
import warnings
from copy import deepcopy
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
_TRACED_PIECE = 5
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
            backend = OnnxBackend(onnx_graph(reference, int8=True), reference.width)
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


def onnx_graph(backend: TorchBackend, *, int8: bool) -> bytes:
    """Trace a torch encoder into an ONNX graph, in float32 or int8."""
    import onnx

    file, table = io.BytesIO(), backend.module.get_input_embeddings().weight
    # The exporter copies the weights many times, so the largest is put in afterwards.
    traced = _Traced(TorchBackend(_with_few_pieces(backend.module), backend.layers)).eval()
    with _tracing, torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # The newer exporter needs one more dependency and several times as long.
        torch.onnx.export(
            traced,
            (torch.full((2, 9), _TRACED_PIECE, device=backend.device),),
            file,
            input_names=["ids"],
            output_names=["states"],
            dynamic_axes={name: {0: "rows", 1: "pieces"} for name in ("ids", "states")},
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    if int8:
        _quantise(model)
    [name] = (name for name, weights in backend.module.named_parameters() if weights is table)
    [stored] = (tensor for tensor in model.graph.initializer if tensor.name == f"module.{name}")
    stored.dims[0], stored.raw_data = len(table), table.numpy(force=True).tobytes()
    return model.SerializeToString()


def _with_few_pieces(module: Any) -> Any:
    """A copy that shares the module's weights, but has only the first wordpieces' vectors."""
    table = module.get_input_embeddings().weight
    few = torch.nn.Parameter(table[: _TRACED_PIECE + 1].clone())
    copy = deepcopy(module, {id(one): few if one is table else one for one in module.parameters()})
    copy.get_input_embeddings().padding_idx = None
    return copy


def _quantise(model: Any) -> None:
    """Quantise each product with a weight matrix to int8, with a scale a piece and a column.

    ONNX Runtime's own quantiser has one scale for a whole batch. A few pieces with huge
    activations then cost all the others their precision, and a text's result depends on its batch.
    """
    from onnx.helper import make_opsetid
    from onnx.numpy_helper import from_array, to_array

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
    for name in weights.keys() - used:
        model.graph.initializer.remove(weights[name])
    model.graph.initializer.extend(from_array(numpy.asarray(a), n) for n, a in constants.items())
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    model.opset_import.append(make_opsetid("com.microsoft", 1))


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
