"""Rebuilds the built-in reader. Stopped at any point, the same command carries on."""

import ctypes
import platform
import shutil
import sys
from pathlib import Path
from typing import Annotated

import cv2
import torch
import typer
from safetensors.torch import load_file, save_file

from intake.bundles import Checksums
from intake.cores import usable_cores
from intake.errors import IntakeError
from intake.ocr.weights import READER, ReaderBundle
from reader_training import lessons, materials
from reader_training.calibration import calibrate
from reader_training.crops import Crops
from reader_training.export import export_detector, export_recognizer, line_samples, page_samples
from reader_training.fit import Plan, Task, fit
from reader_training.networks import Detector, Recognizer
from reader_training.real_pages import load_pages
from reader_training.ribbons import Ribbons
from reader_training.text import CHARSET

WARM_START = Path(__file__).with_name("weights")
# Rendered shards, then the plans of the detector and of the recogniser.
RECIPES = {
    "cpu": (22, Plan(10_000, 12, 4e-3), Plan(14_000, 24, 2e-3)),
    "cuda": (120, Plan(12_000, 64, 6e-3), Plan(25_000, 128, 4e-3)),
}


def main(
    data: Annotated[Path, typer.Option(envvar="INTAKE_DATA", help="Holds the scans.")],
    cache: Annotated[Path, typer.Option(help="For lines and checkpoints.")] = Path(".build/reader"),
    out: Annotated[
        Path | None, typer.Option(help="Write here, not over the shipped files.")
    ] = None,
    effort: Annotated[float, typer.Option(min=0, help="Scales the steps and the rendering.")] = 1,
    materials_only: Annotated[bool, typer.Option(help="Stop at materials.zip.")] = False,
) -> None:
    """On a GPU it trains from scratch. On a CPU it carries on from the shipped weights."""
    cache.mkdir(parents=True, exist_ok=True)
    gathered = materials.gather(cache)
    if materials_only:
        return
    device, cores = "cuda" if torch.cuda.is_available() else "cpu", usable_cores()
    shards, *plans = RECIPES[device]
    labels = lessons.teacher_labels(data, cache, cores)
    pages, held_out = load_pages(data, labels), load_pages(data, labels, held_out=True)
    lessons.prepare(pages, gathered, cache, max(1, round(shards * effort)), cores)

    _tune_host()
    detector, recognizer = Detector(), Recognizer()
    networks = {"detector": detector, "recognizer": recognizer}
    tasks: list[Task] = [
        Crops(cache / "pages", plans[0].rows),
        Ribbons(cache / "lines", plans[1].rows),
    ]
    for (name, network), task, plan in zip(networks.items(), tasks, plans, strict=True):
        if device == "cpu":
            network.load_state_dict(load_file(WARM_START / f"{name}.safetensors"))
        scaled = plan._replace(steps=round(plan.steps * effort))
        workers = cores - 1 if device == "cuda" else 0
        fit(network, task, scaled, cache / f"{name}.safetensors", device, workers)
        network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]

    (reader := cache / "reader").mkdir(exist_ok=True)
    export_detector(detector, page_samples(held_out), reader / "detector.onnx")
    export_recognizer(recognizer, line_samples(cache / "lines"), reader / "recognizer.onnx")
    (reader / "charset.txt").write_text(CHARSET + "\n", "utf-8")
    for name in ("words.txt", "words-licence.txt"):
        shutil.copy(gathered / name, reader)
    calibrate(reader, held_out, gathered)
    ReaderBundle.write_manifest(reader, Checksums(checksums=ReaderBundle.checksums(reader)))
    shutil.copytree(reader, out or READER, dirs_exist_ok=True)
    for name, network in networks.items():
        halved = {k: v.half() if v.dim() == 4 else v for k, v in network.state_dict().items()}
        save_file(halved, (out or WARM_START) / f"{name}.safetensors")
    print(f"Wrote {out or READER}.")


def _tune_host() -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    if platform.libc_ver()[0] == "glibc":  # Otherwise each step gets its memory from the kernel.
        for trim_or_mmap_threshold in (-1, -3):
            ctypes.CDLL(None).mallopt(trim_or_mmap_threshold, 2**30)


if __name__ == "__main__":
    try:
        typer.run(main)
    except IntakeError as error:
        sys.exit(str(error))
