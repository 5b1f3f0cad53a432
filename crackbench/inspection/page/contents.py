"""What the page shows, as plain data. The browser sets all of its words as text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection import Finding, PhotoSurvey
from crackbench.inspection import corrections as edits
from crackbench.inspection.inputs import Verdict
from crackbench.inspection.outputs import COLOURS, Summary
from crackbench.inspection.outputs import survey_text as text
from crackbench.io.files import count, printable

Row = dict[str, Any]

MOST_CRACK_ROWS = 200
# The report's colours are for white paper. These show on concrete.
OUTLINES = {
    Verdict.OVER: "#ff3b3b",
    Verdict.TOO_CLOSE: "#ffb300",
    Verdict.NOT_ASSESSABLE: "#d08bff",
    Verdict.NO_LIMIT: "#38bdf8",
    Verdict.WITHIN: "#2ee59d",
}
_DONE = {
    edits.Reject: "Rejected",
    edits.Add: "Added a crack",
    edits.Join: "Joined two cracks",
    edits.Split: "Split a crack",
    edits.Exclude: "Excluded a region",
    edits.SetScale: "Set the scale",
    edits.Reviewed: "Marked as reviewed",
}


def overlay(survey: PhotoSurvey) -> Row:
    """Return all that is drawn over a photo."""

    def crack(finding: Finding, colour: str | None) -> Row:
        own = finding.crack
        lines = [_flat(np.column_stack([b.points, b.widths_px])) for b in own.branches]
        label = f"{own.number}{'?' * own.doubtful} · {text.widths(finding, survey.unit)[0]}"
        return dict(number=own.number, colour=colour, label=label, at=(own.x, own.y), lines=lines)

    said = [(r.place, f"{r.reading} mm" if r.reading else r.note) for r in survey.reviews]
    said += [((x, y), words) for x, y, words in survey.corrections.notes]
    return {
        "cracks": [crack(each, OUTLINES[each.verdict]) for each in worst_first(survey)],
        "rejected": [crack(each, None) for each in survey.rejected],
        "excluded": [polygon.tolist() for polygon in survey.corrections.excluded],
        "unassessed": [box[1:] for box in survey.coverage.boxes()],
        "pins": [dict(at=at, label=_cut(words, 28)) for at, words in said if at and words],
    }


def worst_first(survey: PhotoSurvey) -> list[Finding]:
    """Return the cracks that stand."""
    return sorted(survey.findings, key=survey.standing, reverse=True)


def photo_row(key: str, photo: Summary) -> Row:
    """Return a photo's row in the list."""
    width = "" if photo.width is None else text.size(photo.width, photo.unit, 2)
    doubts = f"{photo.doubtful} doubtful" * bool(photo.doubtful)
    detail = _joined(photo.verdict.value, width, doubts)
    icon = "check_circle" if photo.reviewed else ""
    return _row(key, photo.name, detail, colour=COLOURS[photo.verdict][0], icon=icon)


def crack_rows(survey: PhotoSurvey, selected: int | None) -> list[Row]:
    """Return the rows of a photo's worst cracks, and of the selected one."""
    rows = []
    for place, finding in enumerate(worst_first(survey)):
        if place < MOST_CRACK_ROWS or finding.crack.number == selected:
            crack, unit = finding.crack, survey.unit
            width, gauged = text.widths(finding, unit)
            sizes = [text.interval(finding, unit), f"{text.size(crack.length, unit)} long"]
            sizes *= not crack.only_gauged
            detail = _joined(finding.verdict.value, gauged, *sizes, text.remarks(finding, unit))
            more = dict(
                colour=COLOURS[finding.verdict][0], action="Reject" * (not crack.only_gauged)
            )
            rows.append(_row(crack.number, f"No. {crack.number} · {width}", detail, **more))
    return rows


def edit_rows(entries: Sequence[edits.Entry]) -> list[Row]:
    """Return the rows of the edits in force, the last first."""
    rows = []
    for entry in reversed(edits.in_force(entries)):
        match edit := entry.edit:
            case edits.Gauge():
                rows.append(_row(entry.id, f"Reading of {edit.bound}{edit.mm:g} mm", action="Undo"))
            case edits.Note():
                rows.append(_row(entry.id, "Note", edit.text, action="Undo"))
            case _ if type(edit) in _DONE:
                rows.append(_row(entry.id, _DONE[type(edit)], action="Undo"))
    return rows


def places_of(edit: edits.Edit) -> Sequence[Sequence[float]]:
    """Return where in its photo an edit was made."""
    match edit:
        case edits.Reject(lines):
            return [place for line in lines for place in line]
        case edits.Add(line):
            return [point[:2] for point in line]
        case edits.Join(places):
            return places
        case edits.Exclude(points) | edits.SetScale(points):
            return points
        case edits.Split(place) | edits.Gauge(place) | edits.Note(place):
            return [place]
    return []


def quantity_rows(survey: PhotoSurvey, photos: Sequence[Summary]) -> list[Row]:
    """Return the lengths by width class, of a photo and of all those in its unit."""
    own = [each["length"] for each in survey.totals["length_by_width"]]
    whole = np.sum([photo.lengths for photo in photos if photo.unit == survey.unit], axis=0)
    labels = [*survey.width_classes.labels, "All"]
    return [
        dict(width=label, photo=text.length(one, survey.unit), all=text.length(every, survey.unit))
        for label, one, every in zip(labels, [*own, sum(own)], [*whole, sum(whole)], strict=True)
    ]


def facts(survey: PhotoSurvey) -> str:
    """Return a line on a photo's place, scale and limit."""
    limit = f"limit {survey.limit.mm:g} mm" if survey.limit else "no limit"
    place = survey.facts.structure, survey.facts.element
    cracks = count(len(survey.findings), "crack")
    return printable(_joined(*place, cracks, limit, text.scale_text(survey)))


def _row(key: object, title: str, detail: str = "", **more: str) -> Row:
    return dict(key=key, title=printable(title), detail=printable(detail), **more)


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _cut(words: str, most: int) -> str:
    return printable(words if len(words) <= most else f"{words[: most - 1]}…")


def _flat(table: Floats) -> list[float]:
    """Return every second point's x, y and width, and the last one's."""
    return list(np.vstack([table[:-1:2], table[-1]]).round(1).ravel().tolist())
