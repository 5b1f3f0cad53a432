"""A survey's reviewed photos as a training set: each with its mask as the engineer left it."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from crackbench.arrays import Mask
from crackbench.errors import CrackbenchError
from crackbench.inference import DEFAULT
from crackbench.inspection.corrections import REACH_PX, Entry, Reviewed, in_force
from crackbench.inspection.corrections.cutting import TIE_PX, TIE_WIDTHS
from crackbench.inspection.inputs import Options
from crackbench.inspection.open_photo import OpenPhoto
from crackbench.inspection.records import Photo
from crackbench.inspection.surveying import Surveying
from crackbench.inspection.tracing import Column
from crackbench.io.photo_files import Pixels
from crackbench.io.records import write_mask
from crackbench.io.windows import Box, windows
from crackbench.io.writing import new_folder

MIN_LABEL_PX = 2.0  # so that a hairline's label holds together


def write_training_set(surveying: Surveying, out: Path) -> list[str]:
    """Write ``images`` and ``masks`` in a new folder, and return the photos' names.

    A large photo is cut into windows. What was excluded is painted over, and is no crack.
    """
    names, entries = [], surveying.entries()
    with new_folder(out) as draft:
        for job in (job for job in surveying.arranged().jobs if job.source.photo):
            own = entries[job.known.id]
            if any(isinstance(entry.edit, Reviewed) for entry in in_force(own)):
                with ExitStack() as stack:
                    opened = surveying.surveyor.in_use(job, stack)
                    if (photo := opened.record(own)).reviewed:
                        _write(draft, opened, own, photo)
                        names.append(photo.name)
        if not names:
            raise CrackbenchError("No photo is marked as reviewed. Mark some on the review page.")
    return names


def training_command(options: Options, out: Path) -> str:
    """Return the command that fine-tunes a survey's model, or else a shipped one, on a set."""
    run = options.model_path if options.model_path and Path(options.model_path).is_dir() else None
    start = ["--from", run or options.model or DEFAULT]
    start += ["--runs", options.runs] if options.runs and options.runs != "runs" else []
    return shlex.join(["crackbench", "run", *start, "--data", str(out), "--time", "3m"])


def _write(out: Path, opened: OpenPhoto, entries: Sequence[Entry], photo: Photo) -> None:
    import cv2

    boxes = [window.core for row in windows(photo.size) for window in row]
    for number, box in enumerate(boxes, 1):
        name = f"{photo.name}-{number}.png" if boxes[1:] else f"{photo.name}.png"
        colours, valid = opened.file.read(box)
        shown, origin = valid.astype(np.uint8), (box[1].start, box[0].start)
        for polygon in photo.excluded:
            cv2.fillPoly(shown, [np.rint(np.subtract(polygon, origin)).astype(np.int32)], (0,))
        if shown.any():
            (path := out / "images" / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(Pixels.of(colours, shown > 0).photo).save(path, compress_level=1)
            write_mask(out / "masks" / name, _label(opened, entries, photo, box) & (shown > 0))


def _label(opened: OpenPhoto, entries: Sequence[Entry], photo: Photo, box: Box) -> Mask:
    """Return the mask's pixels that belong to a standing crack, and the cracks that it lacks."""
    import cv2

    mask, origin = opened.mask(entries)[box].toarray() > 0, (box[1].start, box[0].start)
    label = np.zeros(mask.shape, bool)
    if not (branches := [b for c in photo.cracks if not c.only_gauged for b in c.branches]):
        return label
    points = np.vstack([branch.centreline for branch in branches]) - origin
    if traces := opened.editor(entries).after([]).traces:
        rows, pixels = np.vstack([trace.table for trace in traces]), np.argwhere(mask)[:, ::-1]
        gaps, at = KDTree(rows[:, :2] - origin).query(pixels)
        outline = rows[at, Column.OUTLINE]
        is_its_own = KDTree(points).query(pixels)[0] <= gaps + TIE_PX + TIE_WIDTHS * outline
        label[mask] = is_its_own & (gaps <= outline + REACH_PX)
    if (drawn := np.concatenate([branch.followed_by("clicks") for branch in branches])).any():
        widths = np.concatenate([branch.widths_px for branch in branches])
        centres, halves = points[drawn], widths[drawn].clip(MIN_LABEL_PX) / 2
        near = np.zeros(mask.shape, np.uint8)
        for (x, y), half in zip(np.rint(centres).astype(int).tolist(), halves, strict=True):
            cv2.circle(near, (x, y), int(half) + 2, (1,), cv2.FILLED)
        gaps, at = KDTree(centres).query(np.argwhere(near)[:, ::-1])
        label[near > 0] |= gaps <= halves[at]
    return label
