"""One photo, from its file to its judged cracks and their drawings.

Finding the mask is slow, and tracing takes a moment, so the survey's folder keeps both. Editing,
judging and drawing are quick.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from threading import Lock

import numpy as np

from crackbench.errors import CrackbenchError
from crackbench.inference import LoadedModel
from crackbench.inspection.calibration import Calibration, Camera
from crackbench.inspection.corrections import Editor, Entry
from crackbench.inspection.inputs import (
    DrawnMask,
    Facts,
    MaskFinder,
    Review,
    SparseMask,
    pin_reviews,
    places_of,
    predicted_mask,
    read_corrected,
    way_to,
)
from crackbench.inspection.measuring import Traced, trace_photo
from crackbench.inspection.outputs import (
    PhotoState,
    Snapshot,
    Snapshots,
    SurveyFolder,
    dxf,
    figure_files,
    figure_names,
    gis_writers,
    overview,
    picture,
    svg,
)
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.inspection.quantities import WidthClasses
from crackbench.inspection.tracing import connect_traces
from crackbench.io.masks import check_same_size
from crackbench.io.orthophotos import georeference_of, open_photo
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import is_large

_ONE_LARGE_PHOTO = Lock()  # at a time, however many cores there are


@dataclass(frozen=True)
class Job:
    """One photo to survey.

    Attributes:
        photo: Its file, unless there is only a mask.
        mask: The user's own, if a model is not to find it.
        sha256: Of the photo, or else of the mask.
        corrected: Whether the mask is the survey's own, and was edited.
        edits: From the review page.
        no_data: The digest of the photo's ``.msk`` file, if it has one.
    """

    name: str
    photo: Path | None
    mask: Path | None
    sha256: str
    facts: Facts
    reviews: Sequence[Review]
    corrected: bool = False
    edits: Sequence[Entry] = ()
    no_data: str = ""

    @property
    def path(self) -> Path:
        """The photo, or else the mask."""
        return self.photo or self.mask or Path(self.name)

    @property
    def mask_source(self) -> str:
        """Where its mask comes from, as the inventory says it."""
        own = "corrected" if self.corrected else "given"
        return "mask only" if not self.photo else own if self.mask else "model"


@dataclass(frozen=True)
class Surveyor:
    """What the photos of one survey share. A mask or drawing that is up to date is kept.

    Attributes:
        white: The level that is white in photos of over 8 bits.
    """

    finder: LoadedModel | MaskFinder
    folder: SurveyFolder | None
    white: int | None
    margin_px: float | None
    width_classes: WidthClasses
    gps: bool

    def survey(self, job: Job) -> tuple[PhotoSurvey, int]:
        """Measure a photo and write its own files. Return it, and its file's number of pages."""
        before = self.folder.recall(job.name) if self.folder else PhotoState()
        reviews, pins = pin_reviews(
            job.reviews, job.sha256, before.sha256, before.places, before.pins
        )
        with self.opened(job) as (file, mask):
            snapshot = self._measure(job, file, mask, reviews)
            survey = Editor(snapshot, file, self.width_classes).survey(job.edits)
            if self.folder:
                Snapshots(self.folder).write(snapshot)
                self.draw(self.folder, survey, file)
                self.folder.remember(
                    job.name,
                    sha256=job.sha256,
                    path=job.photo and way_to(job.photo, self.folder.root),
                    places=places_of(survey.measured),
                    pins=pins,
                )
            return survey, file.pages

    @contextmanager
    def opened(self, job: Job) -> Iterator[tuple[PhotoFile, SparseMask]]:
        """Yield a photo and its mask: the user's, the stored one, or a newly predicted one."""
        if not job.photo:
            drawn = DrawnMask(mask := self._given_mask(job))
            drawn.georeference = georeference_of(job.path)
            yield drawn, mask
            return
        with (
            open_photo(job.photo, self.white) as file,
            _ONE_LARGE_PHOTO if is_large(file.size) else nullcontext(),
        ):
            if job.mask or not isinstance(self.finder, LoadedModel):
                mask, fix = self._given_mask(job), "Give the mask at the photo's size."
                check_same_size(job.mask or job.path, mask.shape, job.photo, file.size, fix)
            elif self.folder:
                find = partial(predicted_mask, self.finder, file)
                mask = self.folder.mask(job.name, job.sha256, self.finder.key, find)
            else:
                mask = predicted_mask(self.finder, file)
            yield file, mask

    def draw(self, folder: SurveyFolder, survey: PhotoSurvey, file: PhotoFile) -> None:
        """Write a photo's picture and drawings, unless they show just this already."""
        places = [review.place for review in survey.reviews]  # which close-ups show
        content = json.dumps([version("crackbench"), survey.to_json(), places])
        drawn = hashlib.sha256(content.encode()).hexdigest()
        makers: dict[str, Callable[[PhotoSurvey], bytes]] = {"svg": svg, "dxf": dxf}
        whole = cache(lambda: overview(file, survey))
        makers["picture"] = lambda survey: picture(survey, whole())
        makers |= gis_writers(survey)
        if folder.recall(survey.name).drawn != drawn:
            folder.remove_drawings(survey.name)
            folder.remember(survey.name, drawn=drawn)
        for kind, make in makers.items():
            if not folder.ledger.is_ours(path := folder.part(kind, survey.name)):
                folder.ledger.put(path, [make(survey)])
        figures = folder.figures(survey.name)
        if not all(folder.ledger.is_ours(figures / name) for name in figure_names(survey)):
            for name, figure in figure_files(file, survey, whole()):
                folder.ledger.put(figures / name, [figure])

    def _given_mask(self, job: Job) -> SparseMask:
        path = job.mask or job.path
        if isinstance(self.finder, MaskFinder):
            return self.finder.find(path)
        return read_corrected(path)

    def _measure(
        self, job: Job, file: PhotoFile, mask: SparseMask, reviews: Sequence[Review]
    ) -> Snapshot:
        camera = Camera.of(job.path)
        calibration = job.facts.source.calibrate(file, camera)
        parts = mask.data, mask.indices, mask.indptr
        asked = ascii((job.sha256, job.mask_source, job.facts.source.marker_mm, self.white))
        asked += job.no_data
        digest = hashlib.sha256(b"".join([asked.encode(), *map(np.ndarray.tobytes, parts)]))
        earlier = Snapshots(self.folder).find(job.name) if self.folder else None
        if earlier and earlier.traced == digest.hexdigest():
            traced = Traced(list(earlier.traces), earlier.survey.coverage)
        else:
            traced = _traced(job, file, mask, calibration)
        scale, place = calibration.scale, file.georeference if self.gps else None
        position = camera.position if self.gps else None
        if place and (centre := place.degrees(np.divide([file.size[::-1]], 2))) is not None:
            position = round(float(centre[0, 1]), 7), round(float(centre[0, 0]), 7)
        survey = PhotoSurvey(
            name=job.name,
            sha256=job.sha256,
            captured=camera.captured,
            position=position,
            georeference=place,
            facts=job.facts,
            scale=scale,
            coverage=traced.coverage,
            mask_source=job.mask_source,
            measured=[],
            reviews=reviews,
            margin_px=self.margin_px,
            remarks=file.notes,
            width_classes=self.width_classes.in_unit(scale.unit),
        )
        return Snapshot(
            survey, traced.traces, calibration.notes, parts, self.white, digest.hexdigest()
        )


def _traced(job: Job, file: PhotoFile, mask: SparseMask, calibration: Calibration) -> Traced:
    try:
        traces, coverage = trace_photo(file, mask, calibration, has_scores=not job.mask)
    except CrackbenchError as error:
        if str(job.path) in str(error):
            raise
        raise CrackbenchError(f"{job.path} is not measured: {error}. Look at it.") from error
    return Traced(connect_traces(traces), coverage)
