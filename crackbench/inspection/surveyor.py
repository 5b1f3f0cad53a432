"""One photo, from its files and its entries in the log to its record and its drawings."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from threading import Lock
from typing import Any

import numpy as np

from crackbench.inference import LoadedModel
from crackbench.inspection.calibration import Camera, Scale, unused_scales
from crackbench.inspection.corrections import Entry, Stage
from crackbench.inspection.finding import Traced, pixel_digest
from crackbench.inspection.folder import SurveyFolder
from crackbench.inspection.inputs import DrawnMask, SparseMask, mask_pieces
from crackbench.inspection.open_photo import Contents, Job, OpenPhoto, Settings
from crackbench.inspection.outputs import PARTS, draw
from crackbench.inspection.planning import Source
from crackbench.inspection.records import Photo, encode, from_builtins
from crackbench.inspection.tracing import Trace
from crackbench.io.files import reading
from crackbench.io.ledger import file_digest
from crackbench.io.orthophotos import georeference_of, mask_file, open_photo
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import is_large, windows, write_grey_png
from crackbench.io.writing import draft_in

_ONE_LARGE_PHOTO = Lock()  # at a time, however many cores there are


class Surveyor(Settings):
    """Identifies, measures and draws a survey's photos, and keeps what is slow in its cache."""

    def identify(self, source: Source) -> Contents:
        """Return what a photo's files hold. It is decoded only if one of them is new."""

        def decoded() -> tuple[str, tuple[int, int], int]:
            with self.opened(source) as file:
                return pixel_digest(file), file.size, file.pages

        paths = [
            source.path,
            mask_file(source.path),
            *(mask_pieces(source.mask) if source.mask else ()),
        ]
        with reading(source.path, "an image"):
            files = [file_digest(path) if path else "" for path in paths]
        inputs = files[:2], self.white if source.photo else self.finder.key
        kind: Any = tuple[str, tuple[int, int], int]
        return Contents(files, *self.cache.memo(f"{files[0]}.pixels", inputs, kind, decoded))

    @contextmanager
    def opened(self, source: Source) -> Iterator[PhotoFile]:
        """Open a photo, or what stands in for it."""
        if not (source.photo or isinstance(self.finder, LoadedModel)):
            drawn = DrawnMask(self.finder.find(source.path))
            drawn.georeference = georeference_of(source.path)
            yield drawn
        else:
            with open_photo(source.path, self.white) as file:
                yield file

    def in_use(self, job: Job, stack: ExitStack) -> OpenPhoto:
        """Return a photo whose files stay open until the stack closes."""
        opened = functools.cache(lambda path: stack.enter_context(open_photo(path, self.white)))
        return OpenPhoto(self, job, stack.enter_context(self.opened(job.source)), opened)

    def own_scale(self, job: Job) -> Scale:
        """Return a photo's scale before any edit, and without what other photos give it."""

        def find() -> Scale:
            with self.opened(job.source) as file:
                return job.calibration(file, Camera.of(job.source.path)).scale

        inputs = job.contents, job.known, job.facts.source
        return self.cache.memo(f"{job.known.id}.scale", inputs, Scale, find)

    def survey(
        self, job: Job, entries: Sequence[Entry], *, drawn: bool, mapped: bool = False
    ) -> tuple[Photo, Stage | None]:
        """Return a photo's record, and if ``mapped`` its stage. Write its files if ``drawn``."""
        memory, cache, name = self.recall(job), self.cache, job.known.id
        past = self.past and self.past.digest
        settings = self.finder.key, self.margin_px, self.width_classes, self.gps, past
        own = job.source.name, job.contents, job.known, job.facts, unused_scales(job.source.path)
        earlier = [(each.record.sha256, each.link) for each in job.earlier]
        # Numbering adds to the last in place.
        inputs = settings, own, job.scale, earlier, entries, memory.cracks
        alone = _ONE_LARGE_PHOTO if is_large(job.contents.size) else nullcontext()
        with ExitStack() as stack:

            @functools.cache
            def opened() -> OpenPhoto:
                stack.enter_context(alone)
                return self.in_use(job, stack)

            def traced() -> tuple[Traced, list[list[Trace]]]:
                stage = opened().stage(entries)
                return Traced(list(stage.traces), stage.coverage), list(stage.rejected)

            record = cache.memo(
                f"{name}.record", inputs, bytes, lambda: encode(opened().record(entries, memory))
            )
            photo, stage = from_builtins(json.loads(record), Photo), None
            if mapped:
                kind: Any = tuple[Traced, list[list[Trace]]]
                standing, rejected = cache.memo(f"{name}.stage", inputs, kind, traced)
                stage = Stage(standing.traces, standing.coverage, tuple(rejected))
            if drawn and (folder := self.folder):
                self.write_drawings(
                    photo, folder, lambda: draw(photo, opened().file, opened().before)
                )
                if not job.source.mask:
                    png = cache.memo(
                        f"{name}.png", inputs, bytes, lambda: _png(opened().mask(entries), folder)
                    )
                    folder.write_mask(job.known, png)
        return photo, stage

    def write_drawings(
        self, photo: Photo, folder: SurveyFolder, drawn: Callable[[], dict[str, bytes]]
    ) -> None:
        """Write the files of a photo or a map, which are drawn unless the cache has them."""
        files = self.cache.memo(*_drawn(photo), drawn)
        for kind in files.keys() & PARTS:
            folder.ledger.put(folder.part_of(kind, photo), [files[kind]])

    def figures(self, photo: Photo) -> dict[str, bytes]:
        """Return what was drawn of a photo for the report in this run."""
        return self.cache.get(*_drawn(photo)) or {}


def _drawn(photo: Photo) -> tuple[str, str, type[dict[str, bytes]]]:
    """Return where a photo's drawings are cached. They follow from its record alone."""
    return f"{photo.id}.drawings", hashlib.sha256(encode(photo)).hexdigest(), dict[str, bytes]


def _png(mask: SparseMask, folder: SurveyFolder) -> bytes:
    cores = (window.core for row in windows(mask.shape) for window in row)
    parts = ((core, np.sign(mask[core].toarray()) * np.uint8(255)) for core in cores)
    with draft_in(folder.hidden) as draft:
        write_grey_png(draft, mask.shape, parts)
        return draft.read_bytes()
