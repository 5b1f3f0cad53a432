"""What edits leave on a photo, besides its cracks and readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crackbench.arrays import Floats


class PlacedNote(NamedTuple):
    """A note on no crack, and where it was put, in px."""

    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Corrections:
    """The engineer's word on a photo as a whole.

    Attributes:
        reviewed: Whether they have been over it, with the mask that it has now.
        has_scale: Whether they set its scale on the review page.
        excluded: Polygons of x and y that are not part of the surface.
    """

    reviewed: bool = False
    has_scale: bool = False
    excluded: Sequence[Floats] = ()
    notes: Sequence[PlacedNote] = ()

    def to_json(self) -> dict[str, Any]:
        """Return them as the inventory holds them."""
        return {
            "reviewed": self.reviewed,
            "excluded": [polygon.tolist() for polygon in self.excluded],
            "engineer_notes": [note._asdict() for note in self.notes],
        }
