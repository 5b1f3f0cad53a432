"""Trains a shipped model, and puts it in the package with its terms.

    python scripts/make_weights.py hairline PUBLIC_SETS [--work weights-runs]
    python scripts/make_weights.py hairline-open

PUBLIC_SETS holds the folders that docs/models.md lists. No test image is scored. What has finished
is kept in the work folder, so the same command goes on after a stop.
"""

import argparse
import json
import logging
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
from PIL import Image

import crackbench
from crackbench.inference.exported import METADATA_KEY
from crackbench.inference.postprocessing import PostProcessing
from crackbench.inference.shipped import SHIPPED

REAL_SETS = {
    **{"deepcrack": 1.5, "uavcrack": 0.5, "uav75": 0.6},
    **{"coco": 6, "yolo": 1.5, "labelme": 1.5},
}
"""Each with its weight: the few photos of pavement count for more, and alike tiles for less."""
FOR_SURVEYS = {
    "augmentations.zoom": dict(low=0.55, high=2.6),
    "model.backbone.with_image": True,
    "model.neck.detail": True,
    "select_from": 0,
}
POST_PROCESSING = PostProcessing(threshold=0.5, closing=3, min_area=50, sure=0.9)
"""As accurate on validation as a run's own choice, and with far fewer fragments on large photos."""
CLEAN_CRACKS = {"augmentations.clean_cracks": {}}
TERMS = {
    "hairline": "For non-commercial research and education only, as DeepCrack, among its training "
    "sets, requires. For other use there is --model hairline-open.",
    "hairline-open": "Apache-2.0. It learned cracks from generated photos alone, starting from "
    "timm's ImageNet weights.",
}


def generated(work: Path, count: int, seed: int) -> Path:
    """Return a folder of generated photos."""
    if not (folder := work / f"seed-{seed}" / "generated").exists():
        crackbench.data_generate(folder, count=count, seed=seed)
    return folder


def crack_free(photos: Path, work: Path) -> Path:
    """Return the crack-free photos as a set with empty labels, split by wall."""
    if not (folder := work / "crack-free").exists():
        for photo in sorted(photos.glob("*.jpg")):
            wall = int(re.findall(r"\d+", photo.name)[0]) // 2
            split = {1: "test", 4: "test", 3: "val"}.get(wall % 6, "train")
            for kind in ("img", "lab"):
                (folder / f"{split}_{kind}").mkdir(parents=True, exist_ok=True)
            name = photo.name.partition(".")[0]
            shutil.copy(photo, folder / f"{split}_img" / f"{name}.jpg")
            with Image.open(photo) as image:
                empty = Image.fromarray(np.zeros(image.size[::-1], np.uint8))
            empty.save(folder / f"{split}_lab" / f"{name}.png")
    return folder


def train(data: list[Path], steps: int, overrides: dict, work: Path) -> Path:
    """Return the folder of a run."""
    (run,) = crackbench.run(
        "hairline",
        data=data,
        crack_value=255,  # uav75 also marks planking
        steps=steps,
        overrides=FOR_SURVEYS | {"validations": 3} | overrides,
        runs=work / "runs",
        resume=True,
        test=False,
    ).runs
    return run.folder


def ship(run: Path, name: str) -> None:
    """Copy a run's model into the package."""
    graph = onnx.load(crackbench.export(run))
    (stored,) = (entry.value for entry in graph.metadata_props if entry.key == METADATA_KEY)
    settings = json.loads(stored) | {
        "terms": TERMS[name],
        "post_processing": asdict(POST_PROCESSING),
    }
    onnx.helper.set_model_props(graph, {METADATA_KEY: json.dumps(settings)})
    SHIPPED[name].parent.mkdir(exist_ok=True)
    onnx.save(graph, SHIPPED[name])


def main() -> None:
    """Train one of the two."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("name", choices=SHIPPED)
    parser.add_argument("public_sets", type=Path, nargs="?")
    parser.add_argument("--work", type=Path, default=Path("weights-runs"))
    parser.add_argument("--first", type=Path, help="a run to take as the first of the two stages")
    given = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("crackbench").setLevel(logging.INFO)
    if given.name == "hairline-open":
        data = [generated(given.work, 1200, seed=102)]
        own = CLEAN_CRACKS | {"augmentations.clutter.probability": 0.35}
        stages = [(3_500, own), (1_800, own | {"augmentations.grit": {}})]
    elif given.public_sets is None:
        parser.error("hairline needs the folder of the public sets")
    else:
        data = [given.public_sets / name for name in REAL_SETS]
        data += [crack_free(given.public_sets / "crack-free", given.work)]
        data += [generated(given.work, 600, seed=101)]
        own = {"set_weights": REAL_SETS | {"crack-free": 1.5}}
        stages = [(11_000, own), (2_400, own | CLEAN_CRACKS)]
    first = given.first or train(data, *stages[0], given.work)
    start = dict(type="Pretrained", checkpoint=str(first / "weights.safetensors"))
    going_on = {"model.init_cfg": start, "optim_wrapper.optimizer.lr": 1.5e-3, "validations": 1}
    ship(train(data, stages[1][0], stages[1][1] | going_on, given.work), given.name)


if __name__ == "__main__":
    main()
