"""One run of a survey: photos, options and corrections go in, and records come out."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from msgspec import structs

from crackbench.cluster import map_anywhere
from crackbench.errors import CrackbenchError
from crackbench.inference import LoadedModel
from crackbench.inspection import importing, migration
from crackbench.inspection.arrangement import PLACING, Arrangement, Group, arrange
from crackbench.inspection.calibration import Camera
from crackbench.inspection.changes import changes_of
from crackbench.inspection.corrections import EditLog, Entry, Stage, in_force
from crackbench.inspection.folder import REVIEW, State, SurveyFolder
from crackbench.inspection.inputs import read_logo
from crackbench.inspection.mapping import OpenMap, map_record
from crackbench.inspection.matching import check_points, match_photos
from crackbench.inspection.open_photo import Job
from crackbench.inspection.outputs import PARTS, SUMMARIES, draw, review_csv, summary_files
from crackbench.inspection.overlaps import Overlaps, find_overlaps
from crackbench.inspection.planning import Plan
from crackbench.inspection.previous import Previous, day_of
from crackbench.inspection.records import (
    Inventory,
    Map,
    Model,
    Photo,
    PreviousSurvey,
    from_builtins,
    surfaces_of,
)
from crackbench.inspection.summary import elements_of, in_one_unit, totals_of
from crackbench.inspection.surveyor import Surveyor
from crackbench.io.files import count, name_list
from crackbench.progress import log

T = TypeVar("T")
R = TypeVar("R")


class Surveying:
    """A survey whose photos are known and whose tables and painted masks are in its log.

    Its folder must be locked while it is made, and while it writes.

    Args:
        plan: The inputs.
        surveyor: Measures one photo.
        typed: The options that were given now, and are not just remembered.
        overwrite: Whether photos may have left the survey.
        set_aside: The names of photos that have left with their corrections.

    Attributes:
        jobs: The photos that can be read.
        errors: A message for each that cannot, by its name.
    """

    def __init__(
        self,
        plan: Plan,
        surveyor: Surveyor,
        *,
        typed: Collection[str] = (),
        overwrite: bool = False,
        set_aside: Collection[str] = (),
    ) -> None:
        self.plan, self.surveyor, folder = plan, surveyor, surveyor.folder
        self.errors, self.log = dict[str, str](), EditLog(folder.root if folder else None)
        state = migration.read_state(folder) if folder else State()
        cells = migration.migrate(folder, state, self.log, plan.cells) if folder else plan.cells
        sources = {source.name: source for source in plan.sources}
        contents = self._each(surveyor.identify, sources, "Reading")
        if {"points", "corners"} & set(typed):
            check_points(contents, plan.facts)
        known = match_photos(state.photos, contents, plan.facts, typed)
        self.jobs = [Job(sources[n], own, known[n], plan.facts[n]) for n, own in contents.items()]
        self.previous = Previous.read(Path(old)) if (old := plan.options.previous) else None
        if self.previous:
            taken = [Camera.of(job.source.path).captured for job in self.jobs]
            self.surveyor = replace(
                surveyor, past=self.previous.past(day_of(plan.options.date, taken))
            )
        self._arranged: tuple[list[str], Arrangement] | None = None
        present = {photo.id: photo for photo in known.values()}
        absent = [photo for photo in state.photos if photo.name and photo.id not in present]
        unread = {p.id: p for p in absent if p.name in plan.facts and p.name not in contents}
        if folder:
            importing.import_masks(folder, state.photos, self.jobs, self.log)
        importing.import_tables(
            cells, plan, state.photos, self.jobs, surveyor, self.log, self._record_of
        )
        importing.check_placed(self.log, self.jobs, unread, set_aside)
        gone = [p.name for p in absent if p.id not in unread and p.name not in set_aside]
        if folder and gone and not overwrite:
            raise CrackbenchError(
                f"{folder.root} holds the results of {count(len(gone), 'other photo')}, which "
                f"would be dropped: {name_list(gone)}. A photo whose pixels have changed is "
                "another photo. Name them too, give another --out, or add --overwrite."
            )
        left = {photo.id: structs.replace(photo, name="") for photo in state.photos}
        photos = sorted((left | unread | present).values(), key=lambda p: (len(p.id), p.id))
        self.state = State(plan.options, photos)

    def save(self) -> None:
        """Remember the options and the photos."""
        if folder := self.surveyor.folder:
            folder.save(self.state)
            migration.remove_old_files(folder)
            owners = [job.contents.files[0] for job in self.jobs]
            owners += [group.id for group in self.arranged().groups]
            self.surveyor.cache.keep_only({*owners, *(p.id for p in self.state.photos if p.name)})

    def own_entries(self, more: Sequence[Entry] = ()) -> dict[str, list[Entry]]:
        """Return the entries that were made in each photo, by its letters, and perhaps more."""
        found = self.log.by_photo([job.identity for job in self.jobs], more)
        return {job.known.id: found.get(job.identity, []) for job in self.jobs}

    def entries(self, more: Sequence[Entry] = ()) -> dict[str, list[Entry]]:
        """Return the same with those that were made at its places in other photos."""
        order = {entry.id: place for place, entry in enumerate([*self.log.entries, *more])}
        shared = self.arranged(more).shared(self.own_entries(more))
        return {name: sorted(own, key=lambda e: order[e.id]) for name, own in shared.items()}

    def arranged(self, more: Sequence[Entry] = ()) -> Arrangement:
        """Return the photos in their maps, as the log and perhaps more entries have them."""
        standing = in_force([*self.log.entries, *more])
        key = [entry.id for entry in standing if isinstance(entry.edit, PLACING)]
        if not self._arranged or self._arranged[0] != key:
            inputs = self.jobs, self.own_entries(more), self._overlaps, self.previous
            self._arranged = key, arrange(self.surveyor, *inputs)
        return self._arranged[1]

    def surveyed(
        self, jobs: Sequence[Job], groups: Sequence[Group], *, drawn: bool = False
    ) -> tuple[list[Photo], list[Map]]:
        """Return the records of some photos, and of the maps that they form."""
        surveyor, entries, own = self.surveyor, self.entries(), self.own_entries()
        mapped = {job.known.id for group in groups for job in group.jobs}

        def survey(work: tuple[Job, list[Entry]]) -> tuple[Photo, Stage | None]:
            return surveyor.survey(*work, drawn=drawn, mapped=work[0].known.id in mapped)

        def join(work: tuple[Group, list[tuple[Photo, Stage]], list[list[Entry]]]) -> Map:
            whole = map_record(surveyor, *work)
            if drawn and surveyor.folder:
                with closing(OpenMap(surveyor, work[0])) as file:
                    surveyor.write_drawings(
                        whole, surveyor.folder, lambda: draw(whole, file, file.before)
                    )
            return whole

        work = {job.source.name: (job, entries[job.known.id]) for job in jobs}
        done = self._each(survey, work, "Measuring")
        if failed := {job.known.id for job in jobs if job.source.name not in done} & mapped:
            self.jobs = [job for job in self.jobs if job.known.id not in failed]
            self._arranged = None
            del self._overlaps
            return self.surveyed(self.arranged().jobs, self.arranged().groups, drawn=drawn)
        staged = {name: (photo, stage) for name, (photo, stage) in done.items() if stage}
        parts = [
            (g, [staged[j.source.name] for j in g.jobs], [own[j.known.id] for j in g.jobs])
            for g in groups
        ]
        return [photo for photo, _ in done.values()], list(map_anywhere(join, parts))

    def records(self, *, drawn: bool = False) -> Inventory:
        """Measure each photo that has changed, and return the whole."""
        surveyor, options = self.surveyor, self.plan.options
        photos, maps = self.surveyed(self.arranged().jobs, self.arranged().groups, drawn=drawn)
        surfaces = surfaces_of(maps, photos)
        first = {each.pixels: each.name for each in reversed(surfaces)}
        if copies := [e.name for e in surfaces if e.pixels and first[e.pixels] != e.name]:
            log.warning(f"Copies of other photos count again in the totals: {name_list(copies)}")
        classes = surveyor.width_classes
        places = {name: (each.structure, each.element) for name, each in self.plan.facts.items()}
        places |= {photo.name: (photo.structure, photo.element) for photo in photos}
        unusable = dict.fromkeys(self.errors, "its file or its mask cannot be used")
        because = self.plan.unmeasured | unusable
        for job in (job for job in self.jobs if job.contents.pages > 1):
            last = f" to {job.contents.pages}" if job.contents.pages > 2 else ""
            name = f"{job.source.name}, page 2{last}"
            because[name] = "only a file's first page is read"
            places[name] = places[job.source.name]
        model = surveyor.finder.describe() if isinstance(surveyor.finder, LoadedModel) else None
        return Inventory(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            crackbench=version("crackbench"),
            **{key: getattr(options, key) for key in ("project", "firm", "inspector", "date")},
            model=from_builtins(model, Model) if model else None,
            settings=dict(
                margin_px=options.margin_px, width_classes=[*classes.edges], gps=options.gps
            ),
            not_measured=list(because),
            not_measured_because=because,
            totals=totals_of(surfaces, classes),
            **self._since_previous(surfaces),
            elements=elements_of(surfaces, places, classes),
            maps=maps,
            photos=photos,
            failures={name: f"{name} is not measured: {why}." for name, why in because.items()}
            | self.errors,
            folder=surveyor.folder.root if surveyor.folder else None,
        )

    def write(self, folder: SurveyFolder, *, move_edited: bool) -> Inventory:
        """Replace all outputs. The old ones go first, so that a kill leaves none that is stale."""
        logo = read_logo(self.plan.options.logo)
        self._make_room(folder, move_edited=move_edited)
        while True:  # until the review page has made no edit meanwhile
            applied = len(self.log.entries)
            folder.remove_outputs(spared=self.plan.inputs)
            for photo in self.state.photos:
                folder.remove_mask(photo, self.plan.inputs)
            self.save()
            inventory = self.records(drawn=True)
            for name, chunks in summary_files(inventory, self.surveyor.figures, logo):
                folder.ledger.put(folder.root / name, chunks)
            if not folder.ledger.is_taken(folder.root / REVIEW):
                folder.ledger.put(folder.root / REVIEW, [review_csv(inventory)])
            self.log.append([])
            if len(self.log.entries) == applied:
                return inventory

    @cached_property
    def _overlaps(self) -> Overlaps:
        join = not self.plan.options.separate
        return find_overlaps(self.surveyor, self.jobs, self.previous, join=join)

    def _record_of(self, job: Job) -> Photo:
        placed = next(each for each in self.arranged().jobs if each.known == job.known)
        return self.surveyor.survey(placed, self.entries()[job.known.id], drawn=False)[0]

    def _since_previous(self, surfaces: Sequence[Photo]) -> dict[str, Any]:
        if not (self.previous and (past := self.surveyor.past)):
            return {}
        about = self.previous.day, self.previous.survey.created, self.arranged().not_found
        changes = changes_of(in_one_unit(surfaces))
        return {"changes": changes, "previous": PreviousSurvey(*about, past.numbers)}

    def _each(self, work: Callable[[T], R], items: dict[str, T], description: str) -> dict[str, R]:
        """Return a result for each photo by its name. One that fails holds up no other."""

        def attempt(item: T) -> tuple[R] | str:
            try:
                return (work(item),)
            except CrackbenchError as error:
                log.warning(error)
                return str(error)

        outcomes = map_anywhere(attempt, [*items.values()], description)
        results = dict(zip(items, outcomes, strict=True))
        self.errors |= {name: each for name, each in results.items() if isinstance(each, str)}
        return {name: each[0] for name, each in results.items() if not isinstance(each, str)}

    def _make_room(self, folder: SurveyFolder, *, move_edited: bool) -> None:
        """Refuse to replace an input, and move or refuse an output that was edited."""
        masks = {own[0] for photo in self.state.photos if (own := folder.recall(photo).mask)}
        kinds = PARTS.keys() - (() if self.plan.options.gps else ("geojson", "csv"))
        outputs, ours = [folder.root / name for name in SUMMARIES], set()
        for source in self.plan.sources:
            outputs += [folder.part(kind, source.name) for kind in kinds]
            outputs += [] if source.mask else [folder.part("mask", source.name)]
            ours |= {folder.part("mask", source.name)} if source.name in masks else set()
        for group in self.arranged().groups:
            outputs += [folder.map_part(kind, group.id) for kind in kinds]
        if clash := [path for path in outputs if path.resolve() in self.plan.inputs]:
            raise CrackbenchError(
                f"The outputs would replace {name_list(clash)}. Give another --out."
            )
        taken = [path for path in outputs if path not in ours and folder.ledger.is_taken(path)]
        if taken and not move_edited:
            raise CrackbenchError(
                f"The outputs would replace {name_list(taken)}, which crackbench did not write or "
                "which has been edited since. Give another --out, or add --overwrite."
            )
        folder.move_aside(taken)
