"""What a run of ``measure`` is to do, with every input checked before anything is written."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import ScaleSource
from crackbench.inspection.corrections import EditLog
from crackbench.inspection.inputs import (
    UNREADABLE,
    Facts,
    Options,
    find_limit,
    mask_pieces,
    pair_masks,
    read_limits,
    read_photo_table,
    read_reviews,
    unreadable_files,
)
from crackbench.inspection.outputs import PARTS, SUMMARIES, SurveyFolder, is_survey, survey_outputs
from crackbench.inspection.surveyor import Job
from crackbench.io.files import absolute, count, name_list
from crackbench.io.ledger import file_digest
from crackbench.io.orthophotos import mask_file, open_photo
from crackbench.io.photos import find_photos
from crackbench.io.rasters import read_raster
from crackbench.parallel import map_in_order


@dataclass(frozen=True)
class Plan:
    """The work of one run.

    Attributes:
        unmeasured: Why a photo cannot be measured, as a clause, by its name.
        facts: What is said of each of both.
        inputs: The files that the user gave, resolved.
        edits: The digest of the edits that the jobs hold.
    """

    options: Options
    jobs: list[Job]
    unmeasured: dict[str, str]
    facts: dict[str, Facts]
    inputs: set[Path]
    edits: str = ""

    @classmethod
    def of(cls, options: Options, folder: SurveyFolder | None, *, overwrite: bool) -> "Plan":
        """Read the tables, find the files, and refuse whatever would cost the user a result."""
        o, given = options, [Path(path) for path in options.photos]
        own_limits = read_limits(Path(o.limit_table)) if o.limit_table else {}
        source = ScaleSource.of(o.mm_per_px, o.points, o.distance_m, o.marker_mm, o.corners)
        usual = Facts(source, None if o.limits is None else find_limit(o.limits, own_limits))
        found = _find(given, Path(o.masks_from) if o.masks_from else None)
        files = found | unreadable_files(given, found.values())
        facts = dict.fromkeys(files, usual)
        if o.table:
            facts = read_photo_table(Path(o.table), files, usual, own_limits)
        tables = [Path(each) for each in (o.table, o.limit_table) if each]
        named = Path(o.review) if o.review else None
        review_files = folder.reviews(named, tables) if folder else [named] if named else []
        reviews = read_reviews(review_files, {name: files.get(name, Path(name)) for name in facts})
        masks = pair_masks(found, Path(o.masks_from)) if o.masks_from else {}
        unmeasured, jobs = {}, []
        for name in facts:
            if not (path := files.get(name)):
                unmeasured[name] = "the table lists it, and there is no such file"
            elif why := UNREADABLE.get(path.suffix.lower()):
                unmeasured[name] = why
            elif o.masks_from and name not in masks:
                unmeasured[name] = "it has no mask among those that were given"
            else:
                photo, mask = (_photo_of(path), path) if o.masks else (path, masks.get(name))
                jobs.append(Job(name, photo, mask, "", facts[name], reviews.get(name, ())))
        digests = map_in_order(lambda job: _digest(job.path), jobs)
        jobs = [
            replace(
                job, sha256=digest, no_data=_digest(msk) if (msk := mask_file(job.path)) else ""
            )
            for job, digest in zip(jobs, digests, strict=True)
        ]
        pieces = [piece for mask in masks.values() for piece in mask_pieces(mask)]
        inputs = {p.resolve() for p in (*files.values(), *pieces, *tables, *review_files)}
        if folder and not overwrite:
            jobs = [_with_corrected_mask(job, folder) for job in jobs]
        plan = cls(options, jobs, unmeasured, facts, inputs)
        if folder:
            plan = plan._with_edits(EditLog(folder.root))
            plan._check(folder, overwrite=overwrite)
        return plan

    def clear_stale(self, folder: SurveyFolder, model: str | None) -> None:
        """Remove the outputs that this run will change, given its model's digest."""
        o = self.options
        shared = version("crackbench"), model, o.crack_value, o.margin_px, o.width_classes, o.gps
        asked = {job.name: _hash(shared, _inputs_of(job)) for job in self.jobs}
        unmeasured = [(name, why, self.facts[name]) for name, why in self.unmeasured.items()]
        folder.begin(o, _hash(asked, unmeasured))
        for name in set(folder.names()) - asked.keys():
            folder.remove_drawings(name)
            folder.remove_mask(name, self.inputs)
            if name not in self.unmeasured:  # one that is lost may come back
                folder.forget(name)
        for job in self.jobs:
            state = folder.recall(job.name)
            if state.asked != asked[job.name]:
                folder.remove_drawings(job.name)
                is_current = (state.mask.photo, state.mask.model) == (job.sha256, model)
                if not (job.corrected or is_current):
                    folder.remove_mask(job.name, self.inputs)
                folder.remember(job.name, asked=asked[job.name])

    def _with_edits(self, edits: EditLog) -> "Plan":
        digests = dict.fromkeys(self.facts, "") | {job.name: job.sha256 for job in self.jobs}
        edits.warn_of_strays(digests)
        entries = edits.by_photo(digests)
        jobs = [replace(job, edits=entries.get(job.name, ())) for job in self.jobs]
        return replace(self, jobs=jobs, edits=edits.digest)

    def _check(self, folder: SurveyFolder, *, overwrite: bool) -> None:
        if folder.root.exists() and not folder.root.is_dir():
            raise CrackbenchError(f"{folder.root} is a file. Give --out a folder.")
        outputs = [folder.root / name for name in SUMMARIES]
        for job in self.jobs:
            unwritten = {"mask": bool(job.mask)} | dict.fromkeys(
                ("geojson", "csv"), not self.options.gps
            )
            outputs += [folder.part(kind, job.name) for kind in PARTS if not unwritten.get(kind)]
            outputs += folder.figures(job.name).glob("*.jpg")
        if clash := [path for path in outputs if path.resolve() in self.inputs]:
            raise CrackbenchError(
                f"The outputs would replace {name_list(clash)}. Give another --out."
            )
        if overwrite:
            return
        fix = "Give another --out, or add --overwrite."
        if taken := [path for path in outputs if folder.ledger.is_taken(path)]:
            raise CrackbenchError(
                f"The outputs would replace {name_list(taken)}, which crackbench did not write or "
                f"which has been edited since. {fix}"
            )
        earlier = {name: folder.recall(name).sha256 for name in folder.names()}
        if gone := [name for name, sha256 in earlier.items() if sha256 and name not in self.facts]:
            raise CrackbenchError(
                f"{folder.root} holds the results of {count(len(gone), 'other photo')}, which "
                f"would be dropped: {name_list(gone)}. Name them too. Or: {fix}"
            )
        for job in self.jobs:
            if earlier.get(job.name) not in (None, job.sha256) and _is_readable(job):
                raise CrackbenchError(
                    f"{folder.root} holds the result of another photo named {job.name} than "
                    f"{job.path}. {fix}"
                )


def _find(given: Sequence[Path], masks: Path | None) -> dict[str, Path]:
    """Return the photos, less their masks and the outputs of any survey that lies among them."""
    if not given:
        raise CrackbenchError("Name some photos, or a folder of them.")
    found = find_photos(given)
    homes = {home for path in found.values() for home in path.parents}
    below = (home for home in homes if any(path in (home, *home.parents) for path in given))
    outputs = {output for home in below for output in survey_outputs(home)}
    if not (photos := {name: path for name, path in found.items() if path not in outputs}):
        raise CrackbenchError(
            f"{name_list(given)} holds a survey's outputs only. Name the photos and the options, "
            "with --out for the survey, which then remembers them."
        )
    if masks:
        whole = masks.resolve()
        photos = {n: p for n, p in photos.items() if not p.resolve().is_relative_to(whole)}
        if not photos:
            raise CrackbenchError(
                f"The photos lie in {masks}. Give the masks a folder of their own."
            )
    return photos


def _photo_of(mask: Path) -> Path | None:
    """Return the photo of a mask that lies in a survey's own folder of masks."""
    whole = absolute(mask)
    for masks in whole.parents:
        if masks.name == "masks" and is_survey(masks.parent):
            name = whole.relative_to(masks).with_suffix("").as_posix()
            return SurveyFolder(masks.parent).photo_of(name)
    return None


def _with_corrected_mask(job: Job, folder: SurveyFolder) -> Job:
    if job.mask or not folder.is_corrected(job.name, job.sha256):
        return job
    return replace(job, mask=folder.part("mask", job.name), corrected=True)


def _is_readable(job: Job) -> bool:
    """Return whether a file is a photo or a mask at all. A damaged one holds up no other."""
    with suppress(CrackbenchError):
        if not job.photo:
            return bool(read_raster(job.path))
        with open_photo(job.photo) as file:
            return bool(file.read((slice(file.size[0] - 1, file.size[0]), slice(0, 1))))
    return False


def _digest(path: Path) -> str:
    with suppress(OSError):  # it is named when its turn comes
        return file_digest(path)
    return ""


def _inputs_of(job: Job) -> object:
    rows = [(each.row.line, *each.row.cells.values()) for each in job.reviews]
    mask = job.photo and job.mask and list(map(_digest, mask_pieces(job.mask)))
    return job.sha256, job.no_data, mask, job.facts, rows, job.edits


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
