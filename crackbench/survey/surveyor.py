"""One photo, from its file to its measured cracks and their drawings."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from crackbench.arrays import Mask, Photo
from crackbench.data.files import reading
from crackbench.errors import CrackbenchError
from crackbench.runs.files import file_digest, mask_png, read_mask
from crackbench.survey.camera import Camera
from crackbench.survey.cracks import RESOLVED_PX, measure_cracks
from crackbench.survey.drawings import dxf, svg
from crackbench.survey.finders import Finder
from crackbench.survey.folder import SurveyFolder
from crackbench.survey.inventory import PhotoSurvey
from crackbench.survey.marker import find_marker
from crackbench.survey.photo_table import Facts
from crackbench.survey.pictures import picture
from crackbench.survey.review import Review, match_reviews
from crackbench.survey.scale import Scale


@dataclass(frozen=True)
class Surveyor:
    """What the photos of one survey share. A mask or drawing that is up to date is kept."""

    finder: Finder
    folder: SurveyFolder | None
    margin_px: float
    gps: bool

    def survey(self, name: str, path: Path, facts: Facts, reviews: Sequence[Review]) -> PhotoSurvey:
        """Measure a photo, and write its own files."""
        read = cache(partial(self.finder.read, path))
        with reading(path, "an image"):
            known = {"sha256": file_digest(path), "model": self._model}
        noted = self.folder.recall(name) if self.folder else {}
        same = known.items() <= noted.items()
        if noted and not same:
            _check_numbers_hold(name, reviews)
        mask = self._mask(name, path, read, known, same=same)
        camera = Camera.of(path) if self.finder.about or facts.source.distance_mm else None
        size, scale, notes = (mask.shape[0], mask.shape[1]), facts.source.scale, []
        try:
            if camera and facts.source.distance_mm:
                scale = camera.scale_at(facts.source.distance_mm)
            elif facts.source.marker_mm:
                marker = find_marker(read())
                mask = marker.blanked(mask)
                scale = marker.scale(facts.source.marker_mm, size)
        except CrackbenchError as error:
            notes.append(f"It has no scale: {error}.")
        try:
            cracks = measure_cracks(mask, scale := scale or Scale.none())
        except CrackbenchError as error:
            raise CrackbenchError(f"{path} is not measured: {error}. Look at its mask.") from error
        matched, unmatched = match_reviews(reviews, cracks)
        survey = PhotoSurvey(
            name,
            known["sha256"],
            size,
            captured=camera.captured if camera else None,
            position=camera.position if camera and self.gps else None,
            facts=facts,
            scale=scale,
            measured=cracks,
            reviews=matched,
            readings_mm=[review.gauge_mm for review in reviews if review.gauge_mm],
            margin_px=self.margin_px,
            notes=notes + unmatched,
        )
        survey.notes.extend(_limit_notes(survey))
        if self.folder:
            _draw(self.folder, survey, read, known, noted.get("drawn"))
        return survey

    @property
    def _model(self) -> str:
        return self.finder.about["sha256"] if self.finder.about else ""

    def _mask(
        self,
        name: str,
        path: Path,
        read: Callable[[], Photo],
        known: dict[str, str],
        *,
        same: bool,
    ) -> Mask:
        if not (self.folder and self.finder.about):
            return self.finder.find(path, read())
        if same and self.folder.is_ours(stored := self.folder.part("mask", name)):
            return read_mask(stored)
        mask = self.finder.find(path, read())
        self.folder.remember(name, sha256=known["sha256"])  # no model's, until the mask is in place
        self.folder.put(self.folder.part("mask", name), [mask_png(mask)])
        self.folder.remember(name, **known)
        return mask


def _check_numbers_hold(name: str, reviews: Sequence[Review]) -> None:
    for review in (review for review in reviews if review.place is None):
        raise review.row.error(
            f"names a crack of {name} by its number alone, and its cracks are now found anew and "
            "numbered afresh. Add the crack's x and y from cracks.csv, or delete the row."
        )


def _limit_notes(survey: PhotoSurvey) -> list[str]:
    if survey.limit is None or survey.assessable:
        return []
    if survey.mm_per_px is None:
        return ["Without a scale, its sizes are in px and the limit is not applied."]
    return [
        f"The limit of {survey.limit.mm:g} mm is {survey.limit.mm / survey.mm_per_px:.2f} px here, "
        "so a crack over it could be missed. Take the photo again at "
        f"{survey.limit.mm / RESOLVED_PX:.3g} mm per px at the very most."
    ]


def _draw(
    folder: SurveyFolder,
    survey: PhotoSurvey,
    read: Callable[[], Photo],
    known: dict[str, str],
    before: str | None,
) -> None:
    content = json.dumps([version("crackbench"), survey.to_json()])
    drawn = hashlib.sha256(content.encode()).hexdigest()
    makers: dict[str, Callable[[PhotoSurvey], bytes]] = {"svg": svg, "dxf": dxf}
    makers["picture"] = lambda survey: picture(read(), survey)
    if drawn == before and all(folder.is_ours(folder.part(kind, survey.name)) for kind in makers):
        return
    folder.remember(survey.name, **known)
    for kind, make in makers.items():
        folder.put(folder.part(kind, survey.name), [make(survey)])
    folder.remember(survey.name, **known, drawn=drawn)
