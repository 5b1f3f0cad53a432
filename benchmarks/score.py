"""Scoring against plain scikit-image and SciPy, torchmetrics and MONAI, side by side.

    python benchmarks/score.py path/to/deepcrack/test_lab [--only pairs]

LABELS is a folder of masks of 0 and 255. Each label's prediction is made from it: bent, widened or
narrowed in places, broken, and strewn with false specks. The sides of a comparison take turns, and
the best of the rounds counts. Needs the ``dev`` extra.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from plain_ecwi import plain_ecwi, read_mask
from scipy import ndimage

import crackbench
from crackbench.parallel import cores

SCORE = [sys.executable, "-m", "crackbench", "score", "--json"]
LARGE = {"2 MP": (1200, 1700), "12 MP": (3000, 4000)}


def predict(label: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a mask that differs from a label as a model's does."""

    def field(cell_px: int) -> np.ndarray:
        coarse = rng.normal(size=np.array(label.shape) // cell_px + 2).astype(np.float32)
        return np.asarray(Image.fromarray(coarse).resize(label.shape[::-1], Image.BICUBIC))

    soft = ndimage.gaussian_filter(label.astype(np.float32), 1.2)
    bent = np.indices(label.shape) + np.stack([field(40), field(40)])
    soft = ndimage.map_coordinates(soft, bent, order=1, mode="nearest")
    return (soft > (0.4 + 0.15 * field(24)).clip(0.1)) & (field(30) < 1.8) | (field(12) > 3.1)


def mosaic(masks: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """Return masks laid side by side, to fill a large image."""
    alike = [mask for mask in masks if mask.shape == masks[0].shape]
    rows, columns = np.array(shape) // masks[0].shape + 1
    tiles = [[alike[(r * columns + c) % len(alike)] for c in range(columns)] for r in range(rows)]
    return np.ascontiguousarray(np.block(tiles)[: shape[0], : shape[1]])


def race(sides: dict[str, Callable[[], object]], rounds: int, clock=time.perf_counter) -> dict:
    """Return each side's best time in seconds."""
    best = dict.fromkeys(sides, np.inf)
    for _ in range(rounds):
        for name, work in sides.items():
            start = clock()
            work()
            best[name] = min(best[name], clock() - start)
    return best


def show(what: str, seconds: dict, target: float, per: int = 1) -> None:
    """Print the times, and ours against the fastest of the others."""
    ratio = min(v for name, v in seconds.items() if name != "crackbench") / seconds["crackbench"]
    times = ", ".join(f"{name} {1000 * value / per:,.2f} ms" for name, value in seconds.items())
    print(f"{what}: {times}: {ratio:.1f} times as fast (target {target})", flush=True)


def pairs(predictions: list, labels: list, rounds: int) -> None:
    """All default metrics against ECWI alone, a pair at a time on one core."""
    sets = {f"{labels[0].shape[1]}x{labels[0].shape[0]}": (predictions, labels, 10)}
    for name, shape in LARGE.items():
        sets[name] = ([mosaic(predictions, shape)], [mosaic(labels, shape)], 20)

    def ours(*masks: list) -> None:
        accumulator = crackbench.Accumulator()
        for prediction, label in zip(*masks, strict=True):
            accumulator.update(prediction, label)
        accumulator.compute()

    for name, (*masks, target) in sets.items():
        sides = {
            "plain": lambda masks=masks: list(map(plain_ecwi, *masks)),
            "crackbench": partial(ours, *masks),
        }
        show(f"A pair of {name}", race(sides, rounds, time.process_time), target, len(masks[0]))


def write_set(root: Path, predictions: list, labels: list, copies: int = 1) -> list[Path]:
    """Write both sides as PNG files, and return their folders."""
    folders = [root / "predictions", root / "labels"]
    for folder, masks in zip(folders, (predictions, labels), strict=True):
        folder.mkdir(parents=True)
        for index, mask in enumerate(masks):
            Image.fromarray(mask * np.uint8(255)).save(file := folder / f"{index}.png")
            for copy in range(1, copies):
                (folder / f"{index + copy * len(masks)}.png").write_bytes(file.read_bytes())
    return folders


def command(predictions: list, labels: list, rounds: int) -> None:
    """The whole command against the plain script, start-up and decoding included."""
    run = partial(subprocess.run, check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as root:
        folders = write_set(Path(root), predictions, labels)
        plain = [sys.executable, Path(__file__).with_name("plain_ecwi.py")]
        sides = {"plain": [*plain, *folders], "crackbench": [*SCORE, *folders]}
        seconds = race({name: partial(run, line) for name, line in sides.items()}, rounds)
    show(f"The command on {len(labels)} pairs, {cores()} cores", seconds, 4)


def overlap(predictions: list, labels: list, rounds: int) -> None:
    """Dice, IoU, precision, recall and accuracy of each image, from the same batches of tensors."""
    import torch
    from monai.metrics import ConfusionMatrixMetric
    from torchmetrics.classification import BinaryStatScores

    def ours(batches: list) -> float:
        metric = crackbench.Accumulator(["dice", "iou", "precision", "recall", "pixel_accuracy"])
        for batch in batches:
            metric.update(*batch)
        return metric.compute()["iou"]

    def monai(batches: list) -> float:
        names = ["threat score", "f1 score", "precision", "sensitivity", "accuracy"]
        metric = ConfusionMatrixMetric(metric_name=names, compute_sample=True)
        for batch in batches:
            metric(*batch)
        return float(metric.aggregate()[0])

    def torchmetrics(batches: list) -> float:
        # Its fastest way: the counts once for all five, with no check of the input.
        metric = BinaryStatScores(multidim_average="samplewise", validate_args=False)
        for batch in batches:
            metric.update(*batch)
        hit, invented, _, missed, _ = metric.compute().T
        return float((hit / (hit + invented + missed)).nanmean())

    alike = [i for i, label in enumerate(labels) if label.shape == labels[0].shape and label.any()]
    stacks = [np.stack([side[i] for i in alike[:64]])[:, None] for side in (predictions, labels)]
    for dtype in (torch.bool, torch.int64, torch.float32):
        batches = list(zip(*(torch.from_numpy(s).to(dtype).split(8) for s in stacks), strict=True))
        sides = {"torchmetrics": torchmetrics, "MONAI": monai, "crackbench": ours}
        if dtype == torch.bool:
            del sides["MONAI"]  # it adds its inputs, and so miscounts booleans
        sides = {name: partial(side, batches) for name, side in sides.items()}
        np.testing.assert_allclose([side() for side in sides.values()], ours(batches), rtol=1e-5)
        show(f"Overlap of a pair of {dtype}", race(sides, 3 * rounds), 2, len(stacks[0]))


def hard_masks(predictions: list, labels: list, rounds: int) -> None:
    """Masks of 12 MP on which a step that is quadratic in tips or cubic in width would hang."""
    shape, rng = LARGE["12 MP"], np.random.default_rng(0)

    def specks() -> np.ndarray:
        seeds = np.zeros(shape, bool)
        seeds.flat[rng.choice(seeds.size, 10_000)] = True
        return ndimage.maximum_filter(seeds, (3, 9))

    kinds = {
        "all crack": lambda: np.ones(shape, bool),
        "pure noise": lambda: rng.random(shape) < 0.5,
        "ten thousand specks": specks,
    }
    cracks = mosaic(labels, shape)
    for name, make in kinds.items():
        prediction = make()
        sides = {"against cracks": cracks, "against its like": make()}
        work = {side: partial(crackbench.score, prediction, mask) for side, mask in sides.items()}
        times = race(work, 1, time.process_time)
        print(
            f"12 MP, {name}: " + ", ".join(f"{v:.1f} s {k}" for k, v in times.items()), flush=True
        )


def memory(predictions: list, labels: list, rounds: int) -> None:
    """The command's peak memory against the number of images."""
    # A child starts from its parent's peak, so a small process stands between.
    watcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    unit = 1 if sys.platform == "darwin" else 1024
    for copies in (1, 4, 16):
        with tempfile.TemporaryDirectory() as root:
            folders = write_set(Path(root), predictions, labels, copies)
            peak = int(subprocess.check_output([sys.executable, "-c", watcher, *SCORE, *folders]))
        print(
            f"Peak memory on {copies * len(labels)} pairs: {peak * unit / 1e6:.0f} MB", flush=True
        )


def main() -> None:
    """Run the parts that were asked for."""
    parts = {part.__name__: part for part in (pairs, command, overlap, hard_masks, memory)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labels", type=Path, help="a folder of PNG masks")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    labels = [read_mask(file) for file in sorted(arguments.labels.glob("*.png"))]
    if not labels:
        parser.error(f"{arguments.labels} holds no PNG masks")
    rng = np.random.default_rng(0)
    predictions = [predict(label, rng) for label in labels]
    figures = crackbench.score(predictions, labels).metrics  # this also compiles and caches
    print(f"{len(labels)} predictions of Dice {figures['dice']:.2f}, ECWI {figures['ecwi']:.0f}%")
    for name in arguments.only or parts:
        parts[name](predictions, labels, arguments.rounds)


if __name__ == "__main__":
    main()
