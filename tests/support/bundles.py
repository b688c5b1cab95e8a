"""Further bundles, without training them."""

import json
import shutil

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models

from intake.bundles import TOKENIZER, sha256_of
from intake.fields.bundle import TAGGER, FieldBundle, FieldEncoding, FieldManifest
from intake.labelling.bundle import FILES
from intake.settings import MODELS


def mirror_bundle(target):
    """Splits as the shipped bundle does and names its classes in capitals.

    Its summaries are negated and its scores reversed, so that any mixing of the two shows.
    """
    shutil.copytree(MODELS / "labeller", target)
    manifest = json.loads((target / "manifest.json").read_text())
    encoder, head = onnx.load(target / "encoder.onnx"), onnx.load(target / "boundary.onnx")
    order = numpy_helper.from_array(np.arange(len(manifest["classes"]))[::-1].copy(), "reversed")
    scores, summary, *_ = encoder.graph.output
    encoder.graph.initializer.append(order)
    encoder.graph.node.extend(
        [
            helper.make_node("Gather", [scores.name, "reversed"], ["mirror_scores"], axis=1),
            helper.make_node("Neg", [summary.name], ["mirror_summary"]),
        ]
    )
    scores.name, summary.name = "mirror_scores", "mirror_summary"
    for node in head.graph.node:
        node.input[:] = ["restored" if name == "summaries" else name for name in node.input]
    head.graph.node.insert(0, helper.make_node("Neg", ["summaries"], ["restored"]))
    onnx.save(encoder, target / "encoder.onnx")
    onnx.save(head, target / "boundary.onnx")
    manifest["classes"] = [name.upper() for name in reversed(manifest["classes"])]
    manifest["checksums"] = {name: sha256_of(target / name) for name in FILES}
    (target / "manifest.json").write_text(json.dumps(manifest))
    return target


def write_field_bundle(directory, label):
    """Write a field bundle that makes each word a field with `label`."""
    directory.mkdir()
    Tokenizer(models.WordLevel({"?": 0}, "?")).save(str(directory / TOKENIZER))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, None)
        for name in ("token_ids", "token_mask", "boxes", "cells")
    ]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "token_ids"], ["scores"])],
        "tagger",
        inputs,
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32([[0, 9]]), "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    onnx.save(model, directory / TAGGER)
    manifest = FieldManifest(
        tags=("O", f"B-{label}"),
        encoding=FieldEncoding(),
        checksums=FieldBundle.checksums(directory),
    )
    FieldBundle.write_manifest(directory, manifest)
    return directory
