"""The baseline of score.py: ECWI alone, in plain scikit-image and SciPy.

python benchmarks/plain_ecwi.py PREDICTIONS LABELS
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree
from skimage.morphology import skeletonize


def read_mask(file: Path) -> np.ndarray:
    """Return a file's bright pixels."""
    return np.asarray(Image.open(file).convert("L")) > 127


def plain_ecwi(prediction: np.ndarray, label: np.ndarray) -> float:
    """Return the mean width error in percent, or NaN where a mask is empty."""
    points, widths = [], []
    for mask in (prediction, label):
        skeleton = skeletonize(mask, method="lee")
        if not skeleton.any():
            return np.nan
        points.append(np.argwhere(skeleton))
        widths.append(2 * distance_transform_edt(mask)[skeleton])
    true = widths[1][KDTree(points[1]).query(points[0])[1]]
    return 100 * float(np.mean(np.abs(widths[0] - true) / true))


if __name__ == "__main__":
    predictions, labels = map(Path, sys.argv[1:])
    files = sorted(labels.glob("*.png"))
    print(np.nanmean([plain_ecwi(read_mask(predictions / f.name), read_mask(f)) for f in files]))
