"""Predicts the benchmark's photos with Crackpot 2.0, an outside model among the stored results.

    crackbench benchmark --photos photos
    python scripts/predict_crackpot.py photos predicted
    crackbench benchmark --predictions predicted --name crackpot_2.0 --out crackpot_2.0.json

Run the second in an environment of its own, after `pip install "crackpot[tensorflow]==2.0"`.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from crackpot.backend.edgedetection import EdgeDetection


def main(photos: Path, out: Path) -> None:
    """Write its grey scores of each photo that has none yet."""
    detection = EdgeDetection()
    for photo in sorted(photos.glob("*/*")):
        if not (file := out / photo.parent.name / f"{photo.stem}.png").exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            scores = detection.detect_edges(str(photo))
            cv2.imwrite(str(file), np.rint(255 * scores).astype(np.uint8))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
