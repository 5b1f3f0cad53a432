"""Limits on a crack's width, and the verdict on a measured crack."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.inspection.inputs.sheets import Column, parse_number, read_sheet

INCH_MM = 25.4
MOST_MM = 50
PRESETS_MM = {
    **{f"eurocode2-{mm}": mm for mm in (0.4, 0.3, 0.2)},
    "aci224-dry": 0.41,
    "aci224-humid": 0.30,
    "aci224-deicing": 0.18,
    "aci224-seawater": 0.15,
    "aci224-water-retaining": 0.10,
    "aashto-moderate": 0.012 * INCH_MM,
    "aashto-wide": 0.05 * INCH_MM,
    "aashto-prestressed-moderate": 0.004 * INCH_MM,
    "aashto-prestressed-wide": 0.009 * INCH_MM,
    **{f"jtg3362-{mm}": mm for mm in (0.2, 0.15, 0.1)},
}
# AASHTO's condition state 2 includes both its ends, so a width on its lower end is over.
OVER_WHEN_REACHED = ("aashto-moderate", "aashto-prestressed-moderate")


class Verdict(StrEnum):
    """From the gravest to the least."""

    OVER = "over"
    TOO_CLOSE = "too close to call"
    NOT_ASSESSABLE = "not assessable"
    NO_LIMIT = "no limit applied"
    NONE_FOUND = "none found"
    WITHIN = "within"

    @property
    def gravity(self) -> int:
        """Larger for a verdict that needs the engineer more."""
        return -list(Verdict).index(self)


@dataclass(frozen=True)
class Limit:
    """The widest that a crack may be."""

    name: str
    mm: float

    def judge(self, low_mm: float, high_mm: float, *, assessable: bool = True) -> Verdict:
        """Return the verdict on an interval. A photo that cannot clear a crack can condemn one."""
        if self.is_passed_by(low_mm):
            return Verdict.OVER
        if not assessable:
            return Verdict.NOT_ASSESSABLE
        return Verdict.TOO_CLOSE if self.is_passed_by(high_mm) else Verdict.WITHIN

    def is_passed_by(self, width_mm: float) -> bool:
        """Return whether a width is over the limit."""
        width_mm = round(width_mm, 9)
        return width_mm >= self.mm if self.name in OVER_WHEN_REACHED else width_mm > self.mm


def find_limit(text: str | float, own: Mapping[str, float]) -> Limit:
    """Return a limit by its name, among the user's and the presets, or from a width in mm."""
    for name, mm in (*own.items(), *PRESETS_MM.items()):
        if name.casefold() == str(text).strip().casefold():
            return Limit(name, round(mm, 6))
    if (width := parse_number(str(text), "mm")) is None:
        known = did_you_mean(str(text).casefold(), [*own, *PRESETS_MM])
        raise CrackbenchError(f"There is no limit named {text}. {known} A width in mm will do too.")
    if not 0 < width <= MOST_MM:
        raise CrackbenchError(
            f"A limit of {text} is not from 0 to {MOST_MM} mm. Give one such as 0.3."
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
        if not row.text(name) or mm is None or not 0 < mm <= MOST_MM:
            raise row.error(f"needs a name and a limit_mm from 0 to {MOST_MM}. Fill them in.")
        if row.text(name).casefold() in map(str.casefold, limits):
            raise row.error(f"names {row.text(name)} a second time. Keep one of the rows.")
        limits[row.text(name)] = mm
    return limits
