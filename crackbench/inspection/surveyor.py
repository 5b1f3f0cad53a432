"""One photo, from its files and its entries in the log to its record and its drawings."""

import functools
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from threading import Lock
from typing import Any

import numpy as np

from crackbench.inference import LoadedModel
from crackbench.inspection.calibration import unused_scales
from crackbench.inspection.corrections import Entry
from crackbench.inspection.finding import pixel_digest
from crackbench.inspection.folder import SurveyFolder
from crackbench.inspection.inputs import DrawnMask, SparseMask, mask_pieces
from crackbench.inspection.open_photo import Contents, Job, OpenPhoto, Settings
from crackbench.inspection.outputs import PARTS, draw
from crackbench.inspection.planning import Source
from crackbench.inspection.records import Photo, encode, from_builtins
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

    def survey(self, job: Job, entries: Sequence[Entry], *, drawn: bool) -> Photo:
        """Return a photo's record. If it is to be ``drawn``, write its own files."""
        memory, cache, name = self.recall(job), self.cache, job.known.id
        settings = self.finder.key, self.margin_px, self.width_classes, self.gps
        own = job.source.name, job.contents, job.known, job.facts, unused_scales(job.source.path)
        inputs = settings, own, entries, memory.cracks  # numbering adds to the last in place
        alone = _ONE_LARGE_PHOTO if is_large(job.contents.size) else nullcontext()
        with ExitStack() as stack:

            @functools.cache
            def opened() -> OpenPhoto:
                stack.enter_context(alone)
                return OpenPhoto(self, job, stack.enter_context(self.opened(job.source)))

            record = cache.memo(
                f"{name}.record", inputs, bytes, lambda: encode(opened().record(entries, memory))
            )
            photo = from_builtins(json.loads(record), Photo)
            if drawn and (folder := self.folder):
                files = cache.memo(*_drawn(photo), lambda: draw(photo, opened().file))
                for kind in files.keys() & PARTS:
                    folder.ledger.put(folder.part(kind, photo.name), [files[kind]])
                if not job.source.mask:
                    png = cache.memo(
                        f"{name}.png", inputs, bytes, lambda: _png(opened().mask(entries), folder)
                    )
                    folder.write_mask(job.known, png)
        return photo

    def figures(self, photo: Photo) -> dict[str, bytes]:
        """Return what was drawn of a photo in this run."""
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
