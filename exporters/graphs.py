"""A PyTorch module as an ONNX file with a free batch size and free lengths."""

import contextlib
import io
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from onnxscript import ir
from onnxscript.optimizer import optimize
from torch import Tensor, nn

from intake.errors import IntakeError

MOST_BYTES = 2**31


def write_graph(
    module: nn.Module,
    example: Mapping[str, Tensor],
    lengths: Mapping[str, str],
    outputs: Sequence[str],
    target: Path,
    keep_weights: bool = False,
) -> None:
    """`lengths` names the second axis of each input that has a free one.

    With `keep_weights` the weights keep their names and shapes, and can be read back.
    """
    axes = {
        name: {0: "batch"} | ({1: lengths[name]} if name in lengths else {}) for name in example
    }
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    if sum(weight.nbytes for weight in module.parameters()) > MOST_BYTES:
        raise IntakeError("The network has over 2 GB of weights, more than an ONNX file holds.")
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            program = torch.onnx.export(
                module.eval(),
                kwargs=dict(example),
                output_names=outputs,
                dynamic_shapes=axes,
                optimize=not keep_weights,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        raise IntakeError(f"PyTorch can't export this network to ONNX: {cause}") from None
    assert program
    graph = program.model.graph
    if keep_weights:
        _optimize_around_weights(program.model)
    # The exporter notes its stack traces, with the paths of the machine that it ran on.
    for node in graph.all_nodes():
        node.metadata_props.clear()
    graph.metadata_props.clear()
    program.save(target, external_data=False)


def _optimize_around_weights(model: ir.Model) -> None:
    """As inputs they are not folded. ONNX Runtime folds them when it loads the file."""
    logging.getLogger("onnx_ir").setLevel(logging.ERROR)
    inputs = model.graph.inputs
    count = len(inputs)
    inputs.extend(model.graph.initializers.values())
    optimize(model)
    for weight in list(inputs)[count:]:
        inputs.remove(weight)
