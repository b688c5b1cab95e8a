"""Puts a transformer's large matrices into 8-bit integers, in the standard operators of ONNX.

Each token is scaled by its own largest value. One scale for a whole window, as ONNX Runtime's
`quantize_dynamic` has it, costs accuracy, depends on the padding, and has no kernel in CUDA.
"""

from pathlib import Path
from typing import Any

import numpy as np
from onnx_ir.passes.common import LiftConstantsToInitializersPass
from onnxscript import ir
from onnxscript.rewriter import RewriteRule, rewrite

LARGE = 256 * 256  # Smaller matrices cost little.
STEPS, WEIGHT_STEPS = 127, 63  # With 8 bits in both, sums overflow on CPUs that lack VNNI.


def to_integers(graph: Path) -> None:
    rules = [
        RewriteRule(lambda op, x, weights: op.MatMul(x, weights), _product, _is_large),
        RewriteRule(lambda op, x, weights: op.Gather(weights, x, axis=0), _lookup, _is_large),
    ]
    model = rewrite(ir.load(graph), rules)
    LiftConstantsToInitializersPass()(model)  # Else ONNX Runtime holds them twice as it loads.
    ir.save(model, graph)


def _is_large(_: object, x: ir.Value, weights: ir.Value) -> bool:
    tensor = weights.const_value
    if tensor is None or tensor.dtype != ir.DataType.FLOAT:
        return False
    return len(tensor.shape) == 2 and tensor.size >= LARGE


def _product(op: Any, x: ir.Value, weights: ir.Value) -> Any:
    steps, scales = _rounded(op, weights, 0, WEIGHT_STEPS)
    largest = op.Max(op.ReduceMax(op.Abs(x), _constant(op, [-1])), _constant(op, np.float32(1e-9)))
    grid = _constant(op, np.float32(1 / STEPS)), _constant(op, np.uint8(STEPS + 1))
    tokens = op.DequantizeLinear(op.QuantizeLinear(op.Div(x, largest), *grid), *grid)
    return op.Mul(op.MatMul(tokens, op.DequantizeLinear(steps, scales, axis=1)), largest)


def _lookup(op: Any, x: ir.Value, weights: ir.Value) -> Any:
    steps, scales = _rounded(op, weights, 1, STEPS)
    rows = op.Cast(op.Gather(steps, x), to=ir.DataType.FLOAT)
    return op.Mul(rows, op.Unsqueeze(op.Gather(scales, x), _constant(op, [-1])))


def _rounded(op: Any, weights: ir.Value, axis: int, most: int) -> tuple[Any, Any]:
    """Whole steps, and their size for each column or each row."""
    assert weights.const_value is not None
    values = weights.const_value.numpy()
    scales = np.abs(values).max(axis, keepdims=True).clip(min=1e-9) / most
    return _constant(op, (values / scales).round().astype(np.int8)), _constant(op, scales.ravel())


def _constant(op: Any, value: Any) -> Any:
    return op.Constant(value=ir.tensor(np.asarray(value)))
