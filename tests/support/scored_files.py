"""Small predictions and labels whose scores follow from their geometry."""

import numpy as np
from PIL import Image


def bar(width, top=20, left=10, right=110):
    """Return a mask of 64 × 120 px with one level crack, centred half a px above the row top."""
    mask = np.zeros((64, 120), bool)
    mask[top - width // 2 : top + width // 2, left:right] = True
    return mask


def save(path, image):
    """Write a mask, or scores from 0 to 1, as a grey picture."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(image * 255.0).astype(np.uint8)).save(path)
    return path


def haloed(top):
    """Return scores that are right above a threshold of 0.65, and twice too wide at 0.5."""
    return np.select([bar(4, top), bar(8, top), bar(12, top)], [0.9, 0.65, 0.3], 0.1)


def two_folders(root, widths=(4, 6, 8)):
    """Write labels 4 px wide and predictions of these widths. Return both folders."""
    for index, width in enumerate(widths):
        save(root / "predictions" / f"wall{index}.png", bar(width, 20 + index))
        save(root / "labels" / f"wall{index}.png", bar(4, 20 + index))
    return root / "predictions", root / "labels"
