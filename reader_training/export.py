"""A trained network as an ONNX file in 8-bit integers, which takes ink as bytes.

A GPU runs the same file in floats, rounding where a CPU does, and so reads the same text.
"""

import contextlib
import io
import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from exporters.graphs import write_graph
from intake.errors import IntakeError
from intake.geometry import Grey
from intake.inference.sessions import load_network
from intake.ocr.detector import EVEN, LEVELS_A_LOGIT, TILE_HEIGHT, TILE_WIDTH
from intake.ocr.recognizer import WINDOW
from intake.pages.resizing import resized
from reader_training.networks import Detector, Recognizer
from reader_training.real_pages import Page
from reader_training.ribbons import WIDTH, Ribbons
from reader_training.served import Guesses, Logits

MOST_DISAGREEMENT = 0.05
IN_INTEGERS = ["Conv", "Relu", "Add", "MatMul", "Reshape", "Transpose"]


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: Grey) -> None:
        self._samples = iter(samples)

    def get_next(self) -> dict[str, Any] | None:
        return next(({"x": ink[None]} for ink in self._samples), None)


def page_samples(pages: list[Page]) -> Grey:
    """Some are negatives, so that the ranges hold light print on dark."""
    tiles = (
        resized(page.image(), (TILE_WIDTH, TILE_HEIGHT)) for page in pages[:: -(-len(pages) // 6)]
    )
    return np.array([tile if index % 3 == 2 else ~tile for index, tile in enumerate(tiles)])


def line_samples(lines: Path) -> Grey:
    batches = islice(Ribbons(lines, WINDOW // WIDTH).batches(seed=1), 24)
    return np.array([torch.cat([*batch["ink"]], -1)[0].numpy() for batch in batches])


def export_detector(detector: Detector, samples: Grey, target: Path) -> None:
    """`samples` are inputs of the shape that is served. They set the integers' ranges."""
    ink = samples / np.float32(255)
    nodes = _write(Logits(detector), ink, ["logits"], target)
    last = next(node for node in reversed(nodes) if node.op_type == "Conv")
    scales = {"x": _scale(1 / 255, 0), last.output[0]: _scale(1 / LEVELS_A_LOGIT, EVEN)}
    _quantize(target, ink, scales, in_floats=[])
    model = onnx.load(target)
    _drop_outer_conversions(model.graph)
    onnx.save(model, target)
    _check(target, detector_disagreement(detector, target, samples))


def export_recognizer(recognizer: Recognizer, samples: Grey, target: Path) -> None:
    """The first convolution is quicker in floats, and the logits are more exact."""
    nodes = _write(Guesses(recognizer), samples, ["classes", "chances", "doubts"], target)
    first = next(node for node in nodes if node.op_type == "Conv")
    last = next(node for node in reversed(nodes) if node.op_type == "Add")
    _quantize(target, samples, {}, in_floats=[first.name, last.name])
    _check(target, recognizer_disagreement(recognizer, target, samples))


@torch.no_grad()
def detector_disagreement(detector: Detector, graph: Path, samples: Grey) -> float:
    wanted = detector(torch.from_numpy(samples)[:, None] / 255)[:, 0].numpy() > 0
    got = load_network(graph)({"x": samples})[0] > EVEN
    return float((got != wanted).sum() / wanted.sum())


@torch.no_grad()
def recognizer_disagreement(recognizer: Recognizer, graph: Path, samples: Grey) -> float:
    wanted = recognizer(torch.from_numpy(samples)[:, None] / 255)[:, :-1, 0].argmax(1).numpy()
    got = load_network(graph)({"x": samples})[0][..., 0]
    return float((got != wanted).mean())


def _check(graph: Path, disagreement: float) -> None:
    finding = f"In integers, {graph.name} changes {disagreement:.2%} of its decisions."
    if disagreement > MOST_DISAGREEMENT:
        raise IntakeError(finding)
    print(finding)


def _write(
    network: nn.Module, samples: Grey, outputs: list[str], target: Path
) -> list[onnx.NodeProto]:
    write_graph(network, {"x": torch.from_numpy(samples[:2])}, {}, outputs, target)
    return list(onnx.load(target).graph.node)


def _scale(step: float, zero: int) -> list[dict[str, Any]]:
    return [{"scale": np.array(step, np.float32), "zero_point": np.array(zero, np.uint8)}]


def _quantize(graph: Path, samples: Grey, scales: dict[str, Any], in_floats: Sequence[str]) -> None:
    """Weights get 7 bits: with 8, sums overflow on CPUs that lack VNNI."""
    logging.getLogger().setLevel(logging.ERROR)
    with contextlib.redirect_stdout(io.StringIO()):
        quantization.quantize_static(
            graph,
            graph,
            _Samples(samples),
            op_types_to_quantize=IN_INTEGERS,
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=in_floats,
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={
                "CalibPercentile": 99.999,
                "CalibTensorRangeSymmetric": False,
                "ForceQuantizeNoInputCheck": True,
                "OpTypesToExcludeOutputQuantization": ["MatMul"],
                "TensorQuantOverrides": scales,
            },
        )


def _drop_outer_conversions(graph: onnx.GraphProto) -> None:
    """What would be turned into bytes at once, or has only just left them, travels as bytes."""
    ends = {end.name: end for end in (*graph.input, *graph.output)}
    for node in list(graph.node):
        if node.op_type == "QuantizeLinear" and node.input[0] in ends:
            outer, inner = node.input[0], node.output[0]
        elif node.op_type == "DequantizeLinear" and node.output[0] in ends:
            outer, inner = node.output[0], node.input[0]
        else:
            continue
        graph.node.remove(node)
        ends[outer].type.tensor_type.elem_type = onnx.TensorProto.UINT8
        for names in (names for other in graph.node for names in (other.input, other.output)):
            names[:] = [outer if name == inner else name for name in names]
