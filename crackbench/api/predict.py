"""``crackbench predict``."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.api.models import locate_model, open_model
from crackbench.api.paths import Paths, paths
from crackbench.discovery.contents import white_level
from crackbench.errors import CrackbenchError
from crackbench.inference import Conventions, LoadedModel
from crackbench.io.files import count, reading
from crackbench.io.ledger import Ledger, file_digest
from crackbench.io.orthophotos import is_decoded_whole, open_photo
from crackbench.io.photo_files import PhotoFile
from crackbench.io.photos import find_photos
from crackbench.io.windows import Box, write_grey_png
from crackbench.io.writing import replacing
from crackbench.progress import log, track
from crackbench.tabular import short_repr

UNFINISHED = ".crackbench-unfinished"  # in the masks' folder, until a call has come to its end


@dataclass(frozen=True)
class Predictions:
    """What ``predict`` wrote.

    >>> predict("photos", "predicted", model="mobile_d_v5").failures
    []

    Attributes:
        masks: The file of each photo's mask, by the photo's name.
        failures: A message for each photo that could not be read.
        model: Its name, hash and terms, as an inventory records them.
    """

    masks: dict[str, Path]
    failures: list[str]
    model: dict[str, Any]

    def __repr__(self) -> str:
        return short_repr(self, masks=len(self.masks), failures=len(self.failures))


def predict(
    photos: Paths,
    out: str | Path,
    *,
    model: str | Path | None = None,
    runs: str | Path = "runs",
    overwrite: bool = False,
    scores: bool = False,
    normalise: str | None = None,
    bgr: bool = False,
    output: str | int | None = None,
    predicted_class: int | None = None,
    prediction_kind: str | None = None,
) -> Predictions:
    """Write a mask of 0 and 255 for each photo. An unreadable photo does not stop the others.

    After a call that was stopped, the same call continues where it stopped.

    >>> {path.suffix for path in predict("photos", "found", model="mobile_d_v5").masks.values()}
    {'.png'}

    Args:
        photos: Files and folders.
        out: The folder for the masks, which mirror the photos' relative paths.
        model: An exported file, a run's folder or name, or a shipped model. By default Hairline.
        runs: The folder of runs.
        overwrite: Whether to replace masks that are already there.
        scores: Whether to write the grey scores, from 0 to 255, in place of masks.
        normalise: How another program's ONNX file takes photos, as in `load_model`.
        bgr: Whether such a file takes BGR.
        output: Which of its outputs is the answer.
        predicted_class: The crack's class in that output.
        prediction_kind: Whether that holds `logits` or `probabilities`.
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
    journal = Path(out) / UNFINISHED
    ledger = Ledger(journal / "written")
    if not overwrite and (there := [mask for mask in masks.values() if ledger.is_taken(mask)]):
        raise CrackbenchError(
            f"{count(len(there), 'file')} would be replaced, such as {there[0]}. "
            "Give another --out, or add --overwrite."
        )
    conventions = Conventions(normalise, bgr, output, predicted_class, prediction_kind)
    loaded, failures = open_model(locate_model(model, runs), conventions), []
    white = white_level(photo for photo in found.values() if is_decoded_whole(photo))

    def note_of(name: str) -> Path:
        """Return the file whose presence says that a mask is of this photo and this model."""
        with reading(found[name], "an image"):
            made_of = loaded.key, scores, name, file_digest(found[name])
        return journal / hashlib.sha256(ascii(made_of).encode()).hexdigest()

    def is_done(name: str) -> bool:
        with suppress(CrackbenchError, OSError):
            return journal.is_dir() and note_of(name).read_text() == file_digest(masks[name])
        return False

    to_do = [name for name in found if not is_done(name)]
    for name in to_do:  # all first, so that a kill leaves no old mask among the new
        masks[name].unlink(missing_ok=True)
    journal.mkdir(parents=True, exist_ok=True)
    for name in track(to_do, len(to_do), "Predicting"):
        try:
            with (
                open_photo(found[name], white) as file,
                replacing(masks[name], durable=False) as draft,
            ):
                write_grey_png(draft, file.size, _levels(loaded, file, scores=scores))
                ledger.note(draft)
                note_of(name).write_text(file_digest(draft))
                if file.pages > 1:
                    log.warning(f"{found[name]} has {file.pages} pages. Only the first is read.")
        except CrackbenchError as error:
            failures.append(str(error))
            log.warning(error)
            del masks[name]
    shutil.rmtree(journal)
    return Predictions(masks, failures, loaded.describe())


def _levels(
    model: LoadedModel, file: PhotoFile, *, scores: bool
) -> Iterator[tuple[Box, NDArray[np.uint8]]]:
    """Yield a photo's mask or its scores, from 0 to 255, a window at a time."""
    for box, predicted in model.predict_parts(file, scores=scores):
        yield box, np.rint(np.float32(255) * predicted).astype(np.uint8)
