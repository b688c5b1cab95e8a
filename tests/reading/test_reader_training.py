"""The parts of the reader's training that need no fonts and no teacher."""

import csv
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import ctc_loss

import reader_training
from intake.ocr.detector import TILE_HEIGHT, TILE_WIDTH
from intake.ocr.weights import READER
from reader_training.export import MOST_DISAGREEMENT, detector_disagreement, recognizer_disagreement
from reader_training.fit import Plan, fit
from reader_training.lines import KEPT_HEIGHT, Line, save_lines
from reader_training.networks import Detector, Recognizer
from reader_training.real_pages import load_pages
from reader_training.ribbons import SHARES, Ribbons
from reader_training.text import CHARSET
from tests.reading.printing import printed

WEIGHTS = Path(reader_training.__file__).with_name("weights")


def ink_of(text, width, height, at):
    return ~np.asarray(printed(text, (width / 150, height / 150), at=at))


def warm(network, name):
    network.load_state_dict(load_file(WEIGHTS / f"{name}.safetensors"))
    return network.eval()


@pytest.fixture
def ribbons(tmp_path):
    line = ink_of("Room 207", 150, KEPT_HEIGHT, (0.07, 0.03))
    for kind in SHARES:
        text = None if kind in ("foreign", "scrawled") else "Room 207"
        save_lines([Line(line if text else line[::-1], text)], tmp_path / kind / "0.json")
    return Ribbons(tmp_path, rows=2)


def test_both_shipped_graphs_come_from_the_kept_weights():
    assert (READER / "charset.txt").read_text("utf-8") == CHARSET + "\n"
    line = ink_of("Invoice 20417 is due on 3 May. " * 5, 2048, 32, (0, 0))
    page = ink_of("Invoice 20417 is due on 3 May.\n" * 20, TILE_WIDTH, TILE_HEIGHT, (1, 1))
    for name, network, ink, disagreement in (
        ("recognizer", Recognizer(), line, recognizer_disagreement),
        ("detector", Detector(), page, detector_disagreement),
    ):
        graph = READER / f"{name}.onnx"
        assert disagreement(warm(network, name), graph, ink[None]) < MOST_DISAGREEMENT, name


def test_the_quick_loss_has_the_gradient_of_plain_ctc(ribbons):
    batch = next(ribbons.batches(0))
    logits = torch.randn(2, len(CHARSET) + 2, 1, 256, generator=torch.manual_seed(0))
    (quick,) = torch.autograd.grad(ribbons.loss(logits.requires_grad_(), batch), logits)
    columns = logits[:, :-1].permute(0, 2, 3, 1).flatten(0, 2).log_softmax(1)
    targets = batch["targets"].split(batch["spans"][:, 2].tolist())
    plain = sum(
        ctc_loss(columns[start : start + width], target, [width], [length], reduction="sum")
        for (start, width, length), target in zip(batch["spans"].tolist(), targets, strict=True)
    )
    (wanted,) = torch.autograd.grad(plain / 128, logits)
    assert torch.allclose(quick[:, :-1], wanted[:, :-1], atol=1e-5)


def test_training_learns_and_carries_on_from_its_checkpoint(ribbons, tmp_path):
    def loss(network):
        batch = next(ribbons.batches(1))
        return ribbons.loss(network.train()(batch["ink"] / 255), batch).item()

    torch.manual_seed(0)
    first, second = (Recognizer(blocks=1, width=16) for _ in range(2))
    before, file = loss(first), tmp_path / "checkpoint.safetensors"
    fit(first, ribbons, Plan(20, 2, 0.2), file, "cpu", 0)
    fit(second, ribbons, Plan(20, 2, 0.2), file, "cpu", 0)
    assert loss(second) == pytest.approx(loss(first)) and loss(first) < before / 2


def test_no_validation_page_is_trained_on(data):
    labels = data / "lines.jsonl.gz"
    used = {page.file for part in (False, True) for page in load_pages(data, labels, part)}
    for name in ("tobacco800", "rvl-cdip"):
        for row in csv.DictReader((data / name / "pages.csv").read_text().splitlines()):
            assert (data / name / row["file"] in used) == (row["split"] == "train")
