"""Reading a survey of any format. Formats 1 and 2 knew photos by name and cracks by place."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import Scale
from crackbench.inspection.corrections import EDITS, Cell, Course, EditLog, Entry, Seen, SetAside
from crackbench.inspection.folder import INVENTORY, KnownPhoto, Memory, State, SurveyFolder
from crackbench.inspection.inputs import Options, PhotoNames
from crackbench.inspection.numbering import letters
from crackbench.inspection.records import FORMAT, Photo, Survey, from_builtins
from crackbench.inspection.summary import elements_of, length_by_width, totals_of
from crackbench.inspection.width_classes import parse_width_classes
from crackbench.io.files import reading
from crackbench.io.ledger import file_digest
from crackbench.io.records import read_record

OLD_FILES = ("survey.json", "review.json", "index.json", "photos", "scores", "snapshots")


def read_survey(folder: str | Path) -> Survey:
    """Return the records of a survey that `measure` wrote, with this or any earlier release.

    >>> import crackbench
    >>> _ = crackbench.measure("labels", masks=True, out="earlier")
    >>> crackbench.read_survey("earlier").totals["unit"]
    'px'

    Args:
        folder: The survey's.
    """
    if not (path := Path(folder) / INVENTORY).is_file():
        raise CrackbenchError(f"{folder} has no {INVENTORY}. Run: crackbench measure {folder}")
    with reading(path, "an inventory"):
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise CrackbenchError(f"{path} has format {stored['format']}. Upgrade crackbench.")
        return from_builtins(stored if stored["format"] == FORMAT else _upgraded(stored), Survey)


def read_state(folder: SurveyFolder) -> State:
    """Return what a survey remembers, with paths that lead from the working folder."""
    if folder.state_file.exists():
        state = read_record(folder.state_file, State, folder.state_file, "record")
    else:
        review, whole = (_old_file(folder, name) for name in ("review.json", "survey.json"))
        with reading(folder.hidden, "a survey"):
            options = msgspec.convert(whole["options"] if whole else {"review": review}, Options)
        # Its corrections were made for each photo alone, and must not spread to its neighbours.
        options = msgspec.structs.replace(options, separate=bool(_old_photos(folder)))
        seen = ((name, note["sha256"]) for name, note in _old_photos(folder).items())
        state = State(options, [KnownPhoto(letters(i), *each) for i, each in enumerate(seen)])
    return State(state.options.resolved_from(folder.root), state.photos)


def migrate(folder: SurveyFolder, state: State, log: EditLog, cells: Sequence[Cell]) -> list[Cell]:
    """Take over an earlier format's crack numbers and masks. Return the cells as it placed them."""
    if folder.state_file.exists() or not (notes := _old_photos(folder)):
        return list(cells)
    index = _old_file(folder, "index.json")
    if index and index["edits"] and not log.entries:
        raise CrackbenchError(
            f"{folder.root / EDITS} has gone. Put it back. To go on without its corrections, "
            f"delete {folder.hidden / 'index.json'}."
        )
    is_whole = folder.ledger.is_ours(folder.root / INVENTORY)
    records = {photo.name: photo for photo in read_survey(folder.root).photos} if is_whole else {}
    for photo in state.photos:
        memory, png = Memory(), folder.part("mask", photo.name)
        if record := records.get(photo.name):
            cracks = sorted((*record.cracks, *record.rejected), key=lambda crack: crack.number)
            memory.cracks = list(map(Course.of, cracks))
        if origin := notes[photo.name].get("mask"):
            written = origin.get("file") if isinstance(origin, dict) else ""
            is_ours = not written and folder.ledger.is_ours(png)
            memory.mask = photo.name, file_digest(png) if is_ours else written or ""
        folder.remember(photo, memory)
    folder.move_aside(p for n in ("report.pdf", "survey.xlsx") if (p := folder.root / n).exists())

    # Edits and rows of photos that had been dropped or replaced were left out, and stay so.
    present = {photo.sha256 for photo in state.photos}
    log.append([Entry.of(e.identity, SetAside()) for e in log.entries if e.sha256 not in present])
    by_name, placed = {photo.name: photo for photo in state.photos}, []
    names = PhotoNames({name: Path(f"{name}.png") for name in by_name})
    for cell in cells:
        name = names.find(cell.row) if cell.value is not None else None
        pins = notes[name].get("pins", {}) if name else {}
        own = (pin for key, pin in pins.items() if key.startswith(f"({cell.number}, {cell.place},"))
        sha256, crack = next(own, (None, None))
        if name and sha256 not in (None, by_name[name].sha256):
            log.append([Entry.of(by_name[name].identity, Seen(), cell=cell.key)])
        elif crack and not cell.place:
            cell = replace(cell, place=tuple(crack[:2]), length_px=crack[2])
        placed.append(cell)
    return placed


def remove_old_files(folder: SurveyFolder) -> None:
    """Remove what only an earlier format needed."""
    for path in (folder.hidden / name for name in OLD_FILES):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _old_file(folder: SurveyFolder, name: str) -> Any:
    with reading(path := folder.hidden / name, "a survey's record"):
        return json.loads(path.read_bytes()) if path.exists() else None


def _old_photos(folder: SurveyFolder) -> dict[str, Any]:
    """Return what was noted of each photo that was measured, by its name."""
    notes = folder.hidden / "photos"
    names = sorted(p.relative_to(notes).as_posix()[:-5] for p in notes.rglob("[!.]*.json"))
    each = {name: _old_file(folder, f"photos/{name}.json") for name in names}
    return {name: note for name, note in each.items() if note.get("sha256")}


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Return an earlier inventory with the fields that it lacks, as far as it tells them."""
    classes = parse_width_classes(stored["settings"].get("width_classes"))
    ids = {name: letters(i) for i, name in enumerate(sorted(p["name"] for p in stored["photos"]))}
    photos, source = [], "model" if stored["model"] else "mask only"
    for old in stored["photos"]:
        for crack in (*old["cracks"], *old["rejected"]):
            _upgrade_crack(
                crack, ids[old["name"]], old["scale"]["mm_per_px"] if old["scale"] else 1
            )
        old["totals"] = {"specks": 0, "length_by_width": []} | old["totals"]
        photo = from_builtins({"id": ids[old["name"]], "mask_source": source} | old, Photo)
        if not photo.totals["length_by_width"]:
            scale = Scale(photo.scale.homography, "given") if photo.scale else Scale.none()
            photo.totals["length_by_width"] = length_by_width(photo.cracks, scale, classes)
        photos.append(photo)
    places = {photo.name: (photo.structure, photo.element) for photo in photos}
    because = dict.fromkeys(stored["not_measured"], "its file cannot be used")
    elements = elements_of(photos, places | dict.fromkeys(because, ("", "")), classes)
    sums = dict(not_measured_because=because, totals=totals_of(photos, classes), elements=elements)
    return sums | stored | {"photos": photos}


def _upgrade_crack(crack: dict[str, Any], photo: str, mm_per_px: float) -> None:
    width, margin = crack["p95_width"], crack["margin"]
    crack |= {
        "id": f"{photo}{crack['number']}",
        "length_px": crack["length"] / mm_per_px,
        "judged_width": width,
        "judged_at": crack["max_width_at"],
        "width_interval": (max(0, width - margin), width + margin),
        "mask_p95_width": width,
    } | crack
    for place, branch in enumerate(crack["branches"]):
        widths_px = np.divide(branch["widths"], mm_per_px)
        branch |= dict(main=not place, gaps=[], confidences=None, widths_px=widths_px) | branch
