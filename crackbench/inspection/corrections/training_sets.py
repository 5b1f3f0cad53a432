"""A survey's reviewed photos as a training set: each with its mask as the engineer left it."""

import shlex
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from crackbench.arrays import Mask
from crackbench.errors import CrackbenchError
from crackbench.inference import DEFAULT
from crackbench.inspection.corrections.cutting import TIE_PX, TIE_WIDTHS
from crackbench.inspection.corrections.editor import Editor
from crackbench.inspection.corrections.log import EditLog, in_force
from crackbench.inspection.corrections.records import Reviewed
from crackbench.inspection.inputs import REACH_PX, end_of
from crackbench.inspection.outputs import Snapshot, Snapshots, SurveyFolder, SurveyIndex
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.inspection.tracing import Column, Source
from crackbench.io.photo_files import Pixels
from crackbench.io.records import write_mask
from crackbench.io.windows import Box, windows
from crackbench.io.writing import new_folder

LEAST_LABEL_PX = 2.0  # so that a hairline's label holds together


def write_training_set(folder: SurveyFolder, index: SurveyIndex, out: Path) -> list[str]:
    """Write ``images`` and ``masks`` in a new folder, and return the photos' names.

    A large photo is cut into windows. What was excluded is painted over, and is no crack.
    """
    snapshots, names = Snapshots(folder), []
    with new_folder(out) as draft:
        for name, entries in EditLog(folder.root).by_photo(index.digests).items():
            marked = any(isinstance(entry.edit, Reviewed) for entry in in_force(entries))
            if not marked or name not in index.digests:
                continue
            with snapshots.opened(snapshot := snapshots.read(name)) as file:
                survey = Editor(snapshot, file, index.width_classes).survey(entries)
                if not survey.corrections.reviewed or survey.mask_source == "mask only":
                    continue
                boxes = [window.core for row in windows(file.size) for window in row]
                for number, box in enumerate(boxes, 1):
                    part = f"{name}-{number}.png" if boxes[1:] else f"{name}.png"
                    _write(draft, part, file.read(box), snapshot, survey, box)
            names.append(name)
        if not names:
            raise CrackbenchError(
                f"No photo of {folder.root} is marked as reviewed. Mark some on the review page."
            )
    return names


def training_command(folder: SurveyFolder, out: Path) -> str:
    """Return the command that fine-tunes a survey's model, or else a shipped one, on a set."""
    options = folder.options()
    run = options.model_path if options.model_path and Path(options.model_path).is_dir() else None
    start = ["--from", run or options.model or DEFAULT]
    start += ["--runs", options.runs] if options.runs and options.runs != "runs" else []
    return shlex.join(
        ["crackbench", "run", *start, "--data", str(end_of(".", out)), "--time", "3m"]
    )


def _write(
    out: Path, name: str, pixels: Pixels, snapshot: Snapshot, survey: PhotoSurvey, box: Box
) -> None:
    import cv2

    shown = pixels.valid.astype(np.uint8)
    for polygon in survey.corrections.excluded:
        cv2.fillPoly(
            shown, [np.rint(polygon - (box[1].start, box[0].start)).astype(np.int32)], (0,)
        )
    if shown.any():
        (path := out / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(Pixels.of(pixels.photo, shown > 0).photo).save(path, compress_level=1)
        write_mask(out / "masks" / name, _label(snapshot, survey, box) & (shown > 0))


def _label(snapshot: Snapshot, survey: PhotoSurvey, box: Box) -> Mask:
    """Return the mask's pixels that belong to a standing crack, and the cracks that it lacks."""
    import cv2

    mask, origin = snapshot.mask[box].toarray() > 0, (box[1].start, box[0].start)
    label = np.zeros_like(mask)
    cracks = (each.crack for each in survey.findings if not each.crack.only_gauged)
    if not (branches := [branch for crack in cracks for branch in crack.branches]):
        return np.asarray(label)
    points, widths, sources = (
        np.concatenate([getattr(branch, part) for branch in branches])
        for part in ("points", "widths_px", "sources")
    )
    points = points - origin
    if snapshot.traces:
        rows, pixels = np.vstack([t.table for t in snapshot.traces]), np.argwhere(mask)[:, ::-1]
        gaps, at = KDTree(rows[:, :2] - origin).query(pixels)
        outline = rows[at, Column.OUTLINE]
        is_its_own = KDTree(points).query(pixels)[0] <= gaps + TIE_PX + TIE_WIDTHS * outline
        label[mask] = is_its_own & (gaps <= outline + REACH_PX)
    if (drawn := np.isin(sources, (Source.ADDED, Source.DARK_LINE))).any():
        centres, halves = points[drawn], widths[drawn].clip(LEAST_LABEL_PX) / 2
        near = np.zeros(mask.shape, np.uint8)
        for (x, y), half in zip(np.rint(centres).astype(int).tolist(), halves, strict=True):
            cv2.circle(near, (x, y), int(half) + 2, (1,), cv2.FILLED)
        gaps, at = KDTree(centres).query(np.argwhere(near)[:, ::-1])
        label[near > 0] |= gaps <= halves[at]
    return np.asarray(label)
