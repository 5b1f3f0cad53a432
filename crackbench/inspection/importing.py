"""What a person has entered in files, brought into the log. Nothing in the log may be left out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

from crackbench.errors import CrackbenchError
from crackbench.inspection import corrections as edits
from crackbench.inspection.corrections import Cell, EditLog, Entry, Identity, Target
from crackbench.inspection.folder import KnownPhoto, Memory, SurveyFolder
from crackbench.inspection.inputs import PhotoNames
from crackbench.inspection.open_photo import Job
from crackbench.inspection.planning import Plan
from crackbench.inspection.records import Photo
from crackbench.inspection.surveyor import Surveyor
from crackbench.io.files import count, name_list, printable
from crackbench.io.ledger import file_digest
from crackbench.io.masks import check_same_size
from crackbench.io.rasters import read_raster
from crackbench.progress import log as logger


def import_masks(
    folder: SurveyFolder, photos: Sequence[KnownPhoto], jobs: Sequence[Job], log: EditLog
) -> None:
    """Log each mask that was painted since it was written."""
    present = {job.known.id: job for job in jobs}
    for photo in photos:
        if not (written := (memory := folder.recall(photo)).mask):
            continue
        path, job = folder.part("mask", written[0]), present.get(photo.id)
        if path.is_file() and (digest := file_digest(path)) != written[1]:
            mask, fix = read_raster(path).levels > 0, "Save it at the photo's size."
            size = job.contents.size if job else photo.size or mask.shape
            check_same_size(path, mask.shape, Path(written[0]), size, fix)
            log.append([Entry.of(job.identity if job else photo.identity, edits.paint_of(mask))])
            folder.remember(photo, Memory(memory.cracks, (written[0], digest)))
            logger.info(printable(f"Imported the painted mask {path}"))


def import_tables(
    cells: Sequence[Cell],
    plan: Plan,
    earlier: Sequence[KnownPhoto],
    jobs: Sequence[Job],
    surveyor: Surveyor,
    log: EditLog,
    record_of: Callable[[Job], Photo],
) -> None:
    """Log what has changed in the review tables. A name means the photo that last had it."""
    present = {job.known.id: job for job in jobs}
    by_id = {photo.id: photo for photo in (*earlier, *(job.known for job in jobs))}
    by_name = {job.source.name: job.known for job in jobs} | {p.name: p for p in earlier if p.name}
    paths = {name: Path(f"{name}.png") for name in (*plan.facts, *by_name)}
    names = PhotoNames(paths | {source.name: source.path for source in plan.sources})
    entries = log.by_photo([job.identity for job in jobs])

    @cache
    def target(letters: str) -> Target:
        if not (job := present.get(letters)):
            known = surveyor.folder.recall(by_id[letters]).cracks if surveyor.folder else []
            return Target(by_id[letters].identity, [], None, known)
        own, record = entries.get(job.identity, []), record_of(job)
        return Target(job.identity, own, record, surveyor.recall(job).cracks)

    def target_of(cell: Cell) -> Target | None:
        # Ids are a survey's own. In a table from another one, the names say which photo is meant.
        is_own = (
            surveyor.folder and cell.row.path.parent.resolve() == surveyor.folder.root.resolve()
        )
        name = names.find(cell.row)
        if is_own and earlier and (own := by_id.get(cell.letters)):
            # A row that the survey wrote has a length, and may be older than a photo's name.
            if not cell.length_px and name in by_name and by_name[name].id != own.id:
                raise cell.row.error(f"names {name}, but has an id of {own.name}. Fix one of them.")
            return target(own.id)
        if name is None:
            raise cell.row.error("is of a photo that is not in the survey. Fix or delete the row.")
        return target(by_name[name].id) if name in by_name else None  # it is not measured

    log.append(new := edits.import_cells(cells, log.entries, target_of))
    undone = sum(isinstance(entry.edit, edits.Undo) for entry in new)
    gone = sum(entry.edit == edits.Seen(row=False) for entry in new)
    if added := sum(not isinstance(entry.edit, edits.Undo | edits.Seen) for entry in new):
        logger.info(f"Imported {count(added, 'correction')} from the review table")
    if undone:
        logger.info(f"Took back {count(undone, 'correction')} whose cells were emptied or changed")
    if gone:
        logger.info(f"Kept {count(gone, 'correction')} whose rows have left the review table")


def check_placed(
    log: EditLog, jobs: Sequence[Job], unread: Mapping[str, KnownPhoto], set_aside: Collection[str]
) -> None:
    """Stop if a correction's photo has gone, unless it is set aside or only cannot be read now."""
    placed = [*(job.identity for job in jobs), *(photo.identity for photo in unread.values())]
    lost: dict[str, list[Entry]] = {}
    for photo, entries in log.by_photo(placed).items():
        standing = [e for e in edits.in_force(entries) if not isinstance(e.edit, edits.Seen)]
        if photo.name and not all(e.pixels for e in {e.sha256: e for e in entries}.values()):
            log.append([Entry.of(photo, edits.Seen())] if photo.pixels else [])
        elif not photo.name and standing and not isinstance(standing[-1].edit, edits.SetAside):
            lost.setdefault(standing[-1].photo, []).append(standing[-1])
    aside: list[Identity] = [e.identity for name in set_aside for e in lost.pop(name, [])]
    log.append([Entry.of(photo, edits.SetAside()) for photo in aside])
    if lost:
        raise CrackbenchError(
            printable(
                f"Corrections were made on {name_list(lost)}, and no photo now has those pixels. "
                "Put the original back. To go on without it and its corrections, add --set-aside "
                "with that name."
            )
        )
