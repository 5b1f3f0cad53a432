"""``crackbench predict``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crackbench.api.paths import Paths, paths
from crackbench.api.stored_model import find_model
from crackbench.discovery.contents import white_level
from crackbench.errors import CrackbenchError
from crackbench.io.files import count
from crackbench.io.photos import find_photos, read_photo
from crackbench.io.records import write_mask
from crackbench.progress import log, track
from crackbench.runs import write_scores


@dataclass(frozen=True)
class Predictions:
    """What ``predict`` wrote.

    Attributes:
        masks: The file of each photo's mask, by the photo's name.
        failures: A message for each photo that could not be read.
        model: Its name, hash and terms, as an inventory records them.
    """

    masks: dict[str, Path]
    failures: list[str]
    model: dict[str, Any]


def predict(
    photos: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    runs: str | Path = "runs",
    overwrite: bool = False,
    scores: bool = False,
) -> Predictions:
    """Write a mask of 0 and 255 for each photo. An unreadable photo does not stop the others.

    >>> {path.suffix for path in predict("photos", "found", model="mobile_d_v5").masks.values()}
    {'.png'}

    Args:
        photos: Files and folders.
        out: The folder for the masks, which mirror the photos' relative paths.
        model: An exported file, a run's folder or name, or a shipped model. By default Hairline.
        runs: The folder of runs.
        overwrite: Whether to replace masks that are already there.
        scores: Whether to write the grey scores, from 0 to 255, in place of masks.
    """
    given, folder = paths(photos), Path(out).resolve()
    found = find_photos(given)
    # Masks written into a folder of photos before are not photos.
    if not any(path.resolve().is_relative_to(folder) for path in given):
        found = {name: p for name, p in found.items() if not p.resolve().is_relative_to(folder)}
    masks = {name: Path(out) / f"{name}.png" for name in found}
    inputs = {photo.resolve() for photo in found.values()}
    if clash := next((mask for mask in masks.values() if mask.resolve() in inputs), None):
        raise CrackbenchError(f"A mask would replace the photo {clash}. Give another --out.")
    if not overwrite and (there := [mask for mask in masks.values() if mask.exists()]):
        raise CrackbenchError(
            f"{count(len(there), 'file')} would be replaced, such as {there[0]}. "
            "Give another --out, or add --overwrite."
        )
    stored, failures = find_model(model, runs), []
    white = white_level(found.values())
    for name, photo in track(found.items(), len(found), "Predicting"):
        try:
            grey = stored.tiling.predict(stored.network, read_photo(photo, white))
        except CrackbenchError as error:
            failures.append(str(error))
            log.warning(error)
            del masks[name]
        else:
            if scores:
                write_scores(masks[name], grey)
            else:
                write_mask(masks[name], stored.post_processing.apply(grey))
    return Predictions(masks, failures, stored.describe())
