"""Pictures inside the leaderboard's page, and the gallery of its worst images."""

import base64
import io
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from PIL import Image

from crackbench.arrays import Mask
from crackbench.errors import CrackbenchError
from crackbench.io.photos import read_photo
from crackbench.metrics import Metric
from crackbench.ranking import Row, mean_of
from crackbench.report.overlays import INVENTED, MISSED, in_blocks
from crackbench.report.score import number
from crackbench.scoring import badness

MOST_IMAGES = 12
MOST_SIDE_PX = 560
HIT = "#ffffff"  # on a dimmed photo, the score report's grey would vanish
PALETTE = np.rint(255 * to_rgba_array(["none", INVENTED, MISSED, HIT])).astype(np.uint8).tobytes()


@dataclass
class Allowance:
    """The bytes that a board's pictures may still take."""

    left: float

    def take(self, *pictures: str) -> bool:
        """Return whether these fit, and if they do, count them."""
        size = sum(map(len, pictures))
        if fits := size <= self.left:
            self.left -= size
        return fits


def figure_uri(figure: Figure, kind: str = "svg") -> str:
    """Return a figure as a data URI, in ``svg`` or ``webp``."""
    stream = io.BytesIO()
    if kind == "svg":
        figure.savefig(stream, format=kind, metadata=dict.fromkeys(("Date", "Creator")))
    else:
        figure.savefig(stream, format=kind, dpi=130, pil_kwargs={"quality": 85})
    return _uri("svg+xml" if kind == "svg" else kind, stream)


def worst_first(rows: Sequence[Row], by: Metric) -> list[int]:
    """Return the images' places, by the rows' mean figure. Those without one come last."""
    columns = zip(*(row.column(by.name) for row in rows), strict=True)
    means = [mean_of([value for value in image if value is not None]) for image in columns]
    return sorted(range(len(means)), key=lambda i: (means[i] is None, -badness(by, means[i])))


def gallery(rows: Sequence[Row], by: Metric, allowance: Allowance) -> list[dict[str, Any]]:
    """Return the worst images, each with its photo, its label and each row's first seed."""
    entries = [row.entries[0] for row in rows]
    columns = [entry.column(by.name) for entry in entries]
    shown = []
    for place in worst_first(rows, by)[:MOST_IMAGES]:
        images = [entry.images[place] for entry in entries]
        label = entries[0].labels.read(images[0].label)
        block = math.ceil(max(label.shape) / MOST_SIDE_PX)
        small = in_blocks(label, block)
        masks = [e.evaluation.read_prediction(i) for e, i in zip(entries, images, strict=True)]
        overlays = [_overlay(in_blocks(mask, block), small) for mask in masks]
        others = (entry.images[place].photo for row in rows for entry in row.entries)
        photo, truth = _photo(list(others), label, small), _overlay(small, small)
        if not allowance.take(photo, truth, *overlays):
            break
        figures = [number(column[place], by.unit) for column in columns]
        shown.append(
            {
                "name": images[0].name,
                "shape": small.shape,
                "photo": photo,
                "label": truth,
                "models": list(zip(overlays, figures, strict=True)),
            }
        )
    return shown


def _overlay(prediction: Mask, label: Mask) -> str:
    image = Image.fromarray((prediction + 2 * label).astype(np.uint8))
    image.putpalette(PALETTE, "RGBA")
    image.save(stream := io.BytesIO(), "PNG", bits=2)
    return _uri("png", stream)


def find_photo(paths: Sequence[str | None], label: Mask, small: Mask) -> Image.Image | None:
    """Return the first photo that is still there and fits its label, at the size of ``small``."""
    for path in filter(None, dict.fromkeys(paths)):
        with suppress(CrackbenchError, OSError):
            if (photo := read_photo(Path(path))).shape[:2] == label.shape:
                return Image.fromarray(photo).resize((small.shape[1], small.shape[0]))
    return None


def _photo(paths: Sequence[str | None], label: Mask, small: Mask) -> str:
    if not (image := find_photo(paths, label, small)):
        return ""
    image.save(stream := io.BytesIO(), "JPEG", quality=80)
    return _uri("jpeg", stream)


def _uri(kind: str, stream: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
