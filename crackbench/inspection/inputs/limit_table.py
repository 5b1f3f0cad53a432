"""A limit as the user names it: a preset, a width, or a row of their own table."""

from collections.abc import Mapping
from pathlib import Path

from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.inspection.inputs.sheets import Column, parse_number, read_sheet
from crackbench.inspection.limits import MAX_LIMIT_MM, PRESETS_MM, Limit


def find_limit(text: str | float, own: Mapping[str, float]) -> Limit:
    """Return a limit by its name, among the user's and the presets, or from a width in mm."""
    for name, mm in (*own.items(), *PRESETS_MM.items()):
        if name.casefold() == str(text).strip().casefold():
            return Limit(name, round(mm, 6))
    if (width := parse_number(str(text), "mm")) is None:
        known = did_you_mean(str(text).casefold(), [*own, *PRESETS_MM])
        raise CrackbenchError(f"There is no limit named {text}. {known} A width in mm will do too.")
    if not 0 < width <= MAX_LIMIT_MM:
        raise CrackbenchError(
            f"A limit of {text} is not from 0 to {MAX_LIMIT_MM} mm. Give one such as 0.3."
        )
    return Limit(f"{width:g} mm", width)


def read_limits(path: Path) -> dict[str, float]:
    """Return the user's own limits by name."""
    name = Column("name", "limit name")
    width = Column("limit_mm", "mm", "limit", "width_mm", decimals="mostly")
    limits: dict[str, float] = {}
    for row in read_sheet(path, name, width):
        if row.is_total(name):
            continue
        mm = row.number(width, "mm")
        if not row.text(name) or mm is None or not 0 < mm <= MAX_LIMIT_MM:
            raise row.error(f"needs a name and a limit_mm from 0 to {MAX_LIMIT_MM}. Fill them in.")
        if row.text(name).casefold() in map(str.casefold, limits):
            raise row.error(f"names {row.text(name)} a second time. Keep one of the rows.")
        limits[row.text(name)] = mm
    return limits
