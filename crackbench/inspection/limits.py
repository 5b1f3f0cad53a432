"""Limits on a crack's width, and the verdicts."""

import tomllib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

STANDARDS = tomllib.loads(Path(__file__).with_name("standards.toml").read_text("utf-8"))
PRESETS_MM: dict[str, float] = STANDARDS["limits"]
MAX_LIMIT_MM = 50
# AASHTO's condition state 2 includes both its ends, so a width on its lower end is over.
OVER_WHEN_REACHED = ("aashto-moderate", "aashto-prestressed-moderate")


class Verdict(StrEnum):
    """From the most severe to the least."""

    OVER = "over"
    TOO_CLOSE = "too close to call"
    NOT_ASSESSABLE = "not assessable"
    GROWING = "within, but growing"
    NO_LIMIT = "no limit applied"
    NONE_FOUND = "none found"
    WITHIN = "within"

    @property
    def severity(self) -> int:
        """Larger for a verdict that needs the engineer more."""
        return -list(Verdict).index(self)


@dataclass(frozen=True)
class Limit:
    """The widest that a crack may be."""

    name: str
    mm: float

    def is_exceeded_by(self, width_mm: float) -> bool:
        """Return whether a width is over the limit."""
        width_mm = round(width_mm, 9)
        return width_mm >= self.mm if self.name in OVER_WHEN_REACHED else width_mm > self.mm
