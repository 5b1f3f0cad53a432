"""Time the check of a large set against merely decoding its files, and watch its memory.

    python benchmarks/data_check.py [--pairs 10000] [--size 448] [--masks png]

Each figure is taken in a new process, start-up included. Pillow alone decodes on one thread, so
the ratio of CPU times is the one that does not depend on the number of cores.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from timing import timed

from crackbench.parallel import map_in_order

DECODE = """
import sys, pathlib, numpy, PIL.Image
for path in pathlib.Path(sys.argv[1]).glob("*/*"):
    numpy.asarray(PIL.Image.open(path))
"""
LOAD = "import sys; from crackbench.data.load import load_data; load_data([sys.argv[1]])"


def write_set(root: Path, pairs: int, size: int, mask_suffix: str) -> None:
    """Write distinct photos of a blotched, grainy surface, each with one wandering crack."""
    (root / "images").mkdir(parents=True)
    (root / "masks").mkdir()
    grain = np.random.default_rng(0).normal(0, 6, (2 * size, 2 * size, 1)).astype(np.float32)

    def write(number: int) -> None:
        rng = np.random.default_rng(number)
        mask = Image.new("L", (size, size))
        rows = size * (0.5 + np.cumsum(rng.normal(0, 0.03, 20)))
        line = list(zip(np.linspace(0, 0.9 * size, 20), rows, strict=True))
        ImageDraw.Draw(mask).line(line, 255, int(rng.integers(2, 10)))
        blotches = Image.fromarray(rng.integers(130, 170, (40, 40), np.uint8)).resize(mask.size)
        top, left = rng.integers(0, size, 2)
        grey = (np.asarray(blotches) - np.asarray(mask) // 3)[..., None]
        photo = grey + grain[top : top + size, left : left + size] + np.float32([6, 2, -4])
        Image.fromarray(photo.astype(np.uint8)).save(root / f"images/{number}.jpg", quality=85)
        mask.save(root / f"masks/{number}.{mask_suffix}")

    list(map_in_order(write, range(pairs), "Writing"))


def measure(arguments: list[str], folder: Path) -> tuple[float, float, float]:
    """Return the wall seconds, CPU seconds and peak megabytes of a Python process."""
    return timed([sys.executable, *arguments], cwd=folder)[:3]


def main() -> None:
    """Print the table, for a tenth of the pairs and for all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--size", type=int, default=448, help="the side of a photo in px")
    parser.add_argument("--masks", choices=("png", "jpg"), default="png")
    options = parser.parse_args()
    print(f"{'pairs':>6} {'':<22}{'wall s':>8}{'CPU s':>8}{'wall ×':>8}{'CPU ×':>8}{'peak MB':>9}")
    for pairs in (options.pairs // 10, options.pairs):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_set(folder / "set", pairs, options.size, options.masks)
            commands = {
                "decoding alone": ["-c", DECODE, "set"],
                "the check before a run": ["-c", LOAD, "set"],
                "data check": ["-m", "crackbench", "data", "check", "set"],
            }
            if pairs < options.pairs:
                measure(commands["data check"], folder)  # fills the cache of compiled code
            figures = {name: measure(arguments, folder) for name, arguments in commands.items()}
        base_wall, base_cpu, _ = figures["decoding alone"]
        for name, (wall, cpu, peak) in figures.items():
            ratios = f"{wall / base_wall:8.2f}{cpu / base_cpu:8.2f}"
            print(f"{pairs:>6} {name:<22}{wall:8.1f}{cpu:8.1f}{ratios}{peak:9.0f}")


if __name__ == "__main__":
    main()
