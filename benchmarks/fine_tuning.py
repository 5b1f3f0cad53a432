"""What ten labelled photos and three minutes gain on sets that a shipped model never saw.

    python benchmarks/fine_tuning.py SET... [--model hairline] [--split val] [--time 3m]

The ten are spread evenly over a set's training photos. Prints a table of docs/results/models.md.
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import fmean

from PIL import Image

import crackbench
from crackbench.cli.allocator import keep_freed_memory
from crackbench.data.load import load_set
from crackbench.io.files import spread

PHOTOS, MAX_SCORED = 10, 100


def fine_tune(model: str, folder: Path, split: str, time: str) -> tuple[int, float, float]:
    """Return the steps, and the error on the set's held-out photos before and after."""
    dataset = load_set(folder, 255 if folder.name == "uav75" else None)
    held_out = spread(dataset.splits[split], MAX_SCORED)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for kind in ("images", "masks"):
            (work / "ten" / kind).mkdir(parents=True)
        for sample in dataset.train[:: len(dataset.train) // PHOTOS][:PHOTOS]:
            shutil.copy(sample.photo, work / "ten" / "images")
            Image.fromarray(sample.read_mask()).save(work / f"ten/masks/{sample.photo.stem}.png")
        (run,) = crackbench.run(start_from=model, data=work / "ten", time=time, runs=work).runs
        labels, errors = [sample.read_mask() for sample in held_out], []
        for each in map(crackbench.load_model, (model, run.folder)):
            found = [each.predict(sample.photo) for sample in held_out]
            errors.append(crackbench.score(found, labels).metrics["crack_error"])
    return run.info.steps, *errors


def main() -> None:
    """Print a row for each set, and the mean cut."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--model", default="hairline")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--time", default="3m")
    given, cuts = parser.parse_args(), []
    print("| Set | Steps | `crack_error` before | After | Cut |\n|---|--:|--:|--:|--:|")
    for folder in given.sets:
        steps, before, after = fine_tune(given.model, folder, given.split, given.time)
        cuts.append(1 - after / before)
        cells = f"{steps} | {before:.1f} | {after:.1f} | {cuts[-1]:.0%}"
        print(f"| `{folder.name}` | {cells} |", flush=True)
    print(f"| Mean | | | | {fmean(cuts):.0%} |")


if __name__ == "__main__":
    keep_freed_memory()
    main()
