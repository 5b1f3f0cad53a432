"""The survey that a later one is compared with: its records, and where its photos are."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from msgspec import structs

from crackbench.errors import CrackbenchError
from crackbench.inspection.changes import Past, visit_of
from crackbench.inspection.folder import SurveyFolder, is_survey
from crackbench.inspection.migration import read_state, read_survey
from crackbench.inspection.planning import find_survey_photos
from crackbench.inspection.records import Photo, PhotoScale, Survey, encode
from crackbench.io.files import must_exist


@dataclass(frozen=True)
class Previous:
    """An earlier survey. Nothing is ever written to its folder.

    Attributes:
        paths: Each of its photos' files, in the order of its records.
    """

    root: Path
    survey: Survey
    paths: list[Path]
    digest: str

    @classmethod
    def read(cls, root: Path) -> "Previous":
        """Read a survey's folder, or say what it lacks."""
        must_exist(root)
        if not is_survey(root):
            raise CrackbenchError(
                f"{root} is no survey. Give --previous the --out of the last one."
            )
        survey, options = read_survey(root), read_state(SurveyFolder(root)).options
        if options.masks:
            raise CrackbenchError(
                f"{root} was made from masks alone, and a comparison reads both visits' photos. "
                "Measure it again from its photos, with --masks-from."
            )
        given = [path for path in map(Path, options.photos) if path.exists()]
        masks = Path(options.masks_from) if options.masks_from else None
        found = find_survey_photos(given, masks) if given else {}
        for photo in (photo for photo in survey.photos if photo.name not in found):
            raise CrackbenchError(
                f"{photo.name}, a photo of {root}, is no longer where it was, and a comparison "
                f"reads it. Put it back, or run: crackbench measure PHOTOS --out {root}"
            )
        digest = hashlib.sha256(encode([survey.date, survey.maps, survey.photos])).hexdigest()
        return cls(root, survey, [found[photo.name] for photo in survey.photos], digest)

    @property
    def day(self) -> str | None:
        """When it was made, if that is known."""
        return day_of(self.survey.date, [photo.captured for photo in self.survey.photos])

    def past(self, day: str | None) -> Past:
        """Return what a survey on some day takes from it."""
        then, numbers = self.day, {}
        cracks = [
            (crack.id, crack.growth.history if crack.growth else [visit_of(crack, then, each.unit)])
            for each in self.survey.surfaces
            for crack in each.cracks
        ]
        if self.survey.previous:
            numbers = dict(self.survey.previous.numbers)
        for photo in self.survey.photos:
            for crack in (*photo.cracks, *photo.rejected):
                letters, digits = re.findall(r"[A-Z]+|\d+", crack.id)[:2]
                numbers[letters] = max(numbers.get(letters, 0), int(digits))
        return Past(cracks, numbers, day, f"{self.digest} {day}")

    def numbers(self, photo: Photo) -> tuple[int, ...]:
        """Return where each of a photo's cracks stands in `Past.cracks`, from 1, or 0."""
        return tuple(self._places.get((photo.name, crack.id), 0) for crack in photo.cracks)

    @cached_property
    def scales(self) -> dict[str, PhotoScale | None]:
        """Each photo's scale by its letters. On a map it is the map's, on which all agree."""
        scales = {photo.id: photo.scale for photo in self.survey.photos}
        for whole in self.survey.maps:
            if scale := whole.scale:
                for each in whole.placed:
                    matrix = scale.homography @ each.homography
                    scales[each.id] = structs.replace(scale, homography=matrix)
        return scales

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        every = ((each, crack) for each in self.survey.surfaces for crack in each.cracks)
        return {
            part: number
            for number, (surface, crack) in enumerate(every, 1)
            for part in crack.parts or [(surface.name, crack.id)]
        }


def day_of(given: str | None, captured: Sequence[str | None]) -> str | None:
    """Return a survey's day as YYYY-MM-DD: its date if that is written so, or its last photo's."""
    with suppress(ValueError):
        return date.fromisoformat((given or "").strip()).isoformat()
    return max((each[:10] for each in captured if each), default=None)
