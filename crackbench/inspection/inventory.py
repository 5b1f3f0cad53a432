"""The measured photos of a survey, by element, with their quantities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from crackbench.inspection.finding import Finding
from crackbench.inspection.inputs import Facts, Verdict
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.inspection.quantities import WidthClasses, length_by_width
from crackbench.tabular import Tabular, short_repr

FORMAT = 2


def totals_of(photos: Sequence[PhotoSurvey], classes: WidthClasses) -> dict[str, Any]:
    """Return the quantities of some photos: in mm of those with a scale, or in px if none has."""
    summed = [photo for photo in photos if photo.unit == "mm"] or photos
    unit = summed[0].unit if summed else "mm"
    cracks = [finding.crack for photo in summed for finding in photo.findings]
    return {
        "unit": unit,
        "photos": len(summed),
        "left_out_without_scale": len(photos) - len(summed),
        "cracks": len(cracks),
        "length": sum(crack.length for crack in cracks),
        "length_by_width": length_by_width(cracks, classes.in_unit(unit)),
    }


@dataclass(frozen=True)
class Element:
    """The photos of one element of a structure, and the names of those that were not measured."""

    structure: str
    name: str
    photos: list[PhotoSurvey]
    unmeasured: list[str]
    width_classes: WidthClasses

    @property
    def label(self) -> str:
        """Its structure and its name, as far as they were given."""
        return ", ".join(filter(None, (self.structure, self.name)))

    @property
    def worst(self) -> tuple[PhotoSurvey, Finding] | None:
        """Its worst crack, and the photo that shows it."""
        each = [(photo, finding) for photo in self.photos if (finding := photo.worst())]
        return max(each, key=lambda pair: pair[0].standing(pair[1]), default=None)

    @property
    def verdict(self) -> Verdict:
        """The gravest of its photos'. One that was not measured counts as not assessable."""
        verdicts = [photo.verdict for photo in self.photos]
        verdicts += [Verdict.NOT_ASSESSABLE] * bool(self.unmeasured)
        return max(verdicts, key=lambda verdict: verdict.gravity)

    @cached_property
    def totals(self) -> dict[str, Any]:
        """Its quantities."""
        return totals_of(self.photos, self.width_classes)

    def to_json(self) -> dict[str, Any]:
        """Return it as the inventory holds it."""
        return {
            "structure": self.structure,
            "element": self.name,
            "verdict": self.verdict.value,
            "photos": [photo.name for photo in self.photos],
            "not_measured": self.unmeasured,
            "totals": self.totals,
        }


@dataclass(frozen=True)
class Inventory(Tabular):
    """The result of ``crackbench measure``.

    >>> from crackbench import measure
    >>> measure("labels", masks=True, mm_per_px=0.05).totals["unit"]
    'mm'

    Attributes:
        photos: Those that were measured, in the order given.
        failures: A message for each that was not, by its name. It may hold a local path.
        reasons: The same as a clause that holds none.
        facts: What was said of each of both.
        about: When it was made, by which version and model, and with which settings.
        width_classes: In mm.
        folder: Where its outputs are, if it has any.
    """

    photos: Sequence[PhotoSurvey]
    failures: dict[str, str]
    reasons: dict[str, str]
    facts: dict[str, Facts]
    about: dict[str, Any]
    width_classes: WidthClasses
    folder: Path | None = None

    @cached_property
    def totals(self) -> dict[str, Any]:
        """The quantities of the whole survey."""
        return totals_of(self.photos, self.width_classes)

    def elements(self) -> list[Element]:
        """Return the elements, the gravest first. Photos with none named form one."""
        return self._elements

    @cached_property
    def _elements(self) -> list[Element]:
        found: dict[tuple[str, str], Element] = {}
        photos = {photo.name: photo for photo in self.photos}
        for name, facts in self.facts.items():
            new = Element(facts.structure, facts.element, [], [], self.width_classes)
            element = found.setdefault((facts.structure.casefold(), facts.element.casefold()), new)
            if name in photos:
                element.photos.append(photos[name])
            else:
                element.unmeasured.append(name)
        return sorted(found.values(), key=lambda element: -element.verdict.gravity)

    def head(self) -> dict[str, Any]:
        """Return all of the JSON but the photos."""
        return {
            "format": FORMAT,
            **self.about,
            "not_measured": list(self.failures),
            "not_measured_because": self.reasons,
            "totals": self.totals,
            "elements": [element.to_json() for element in self.elements()],
        }

    def to_json(self) -> dict[str, Any]:
        """Return what ``measure --json`` prints."""
        return self.head() | {"photos": [photo.to_json() for photo in self.photos]}

    def __repr__(self) -> str:
        return short_repr(self, photos=len(self.photos), failures=len(self.failures))
