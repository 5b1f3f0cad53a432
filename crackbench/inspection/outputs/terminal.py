"""A survey as text for a terminal. A notebook shows the same tables."""

from crackbench.inspection.outputs import words
from crackbench.inspection.records import Photo, Survey
from crackbench.io.files import count, name_list, printable
from crackbench.io.terminal import columns, terms_lines


def inventory_text(survey: Survey) -> str:
    """Return what has changed, a line for each map or photo, the quantities and the notes."""
    (table, notes), lengths = photo_table(survey), words.quantities(survey)
    blocks = [columns(table, "<>>>>><"), columns(lengths, "<".ljust(len(lengths[0]), ">"))]
    grown = [
        f"{crack.id} in {photo.name}: {words.growth(crack, photo.unit)}"
        for photo in survey.surfaces
        for crack in photo.cracks
        if crack.has_grown and crack.is_certain
    ]
    blocks.insert(0, list(map(printable, [*words.change_summary(survey), *grown])))
    kinds = "Maps and other photos" if survey.maps else "Photos"
    blocks += [notes, [f"{kinds}: {words.verdict_counts(survey)}."]]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def photo_table(survey: Survey) -> tuple[list[list[str]], list[str]]:
    """Return the headings with a row for each photo, and the notes."""
    table = [["photo", "cracks", "length", "worst crack", "interval", "limit", "verdict"]]
    table += map(_row, survey.surfaces)
    notes: dict[str, list[str]] = {}
    for photo in survey.surfaces:
        for note in photo.notes:
            notes.setdefault(note, []).append(photo.name)
    for name, why in survey.not_measured_because.items():
        table.append([name, *"-----", "not measured"])
        notes.setdefault(f"Not measured: {why}.", []).append(name)
    lines = [printable(f"{name_list(names)}: {note}") for note, names in notes.items()]
    lines[:0] = map(printable, words.joining(survey))
    if left_out := survey.totals["left_out_without_scale"]:
        lines.append(f"The lengths by width leave out {count(left_out, 'photo')} with no scale.")
    return table, lines + terms_lines(survey.model or {})


def _row(photo: Photo) -> list[str]:
    worst, is_traced = photo.worst(), not all(crack.only_gauged for crack in photo.cracks)
    width, gauged = words.widths(worst, photo.unit) if worst else ("", "")
    return [
        photo.name,
        f"{len(photo.cracks)}{words.uncertain(photo.cracks)}",
        words.size(photo.totals["length"], photo.unit, 3) if is_traced else "-",
        f"{worst.id}, {width}" + f" ({gauged})" * bool(gauged) if worst else "-",
        words.interval(worst, photo.unit) if worst else "-",
        f"{photo.limit.mm:g} mm" if photo.limit else "-",
        photo.verdict.value,
    ]
