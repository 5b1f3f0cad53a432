"""The measured cracks of some photos, with their verdicts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from crackbench.survey.cracks import RESOLVED_PX, Crack
from crackbench.survey.limits import Limit, Verdict
from crackbench.survey.photo_table import Facts
from crackbench.survey.review import Review
from crackbench.survey.scale import Scale, Size

FORMAT = 1
_SIZES = ("length", "mean_width", "p95_width", "max_width")


@dataclass(frozen=True)
class Finding:
    """A crack with what has been said of it.

    Attributes:
        margin: How far its 95th-percentile width may be off, in the photo's unit.
        review: The engineer's row on it, if there is one.
    """

    crack: Crack
    verdict: Verdict
    margin: float
    review: Review | None

    @property
    def gauge_mm(self) -> float | None:
        """The engineer's own reading, which the verdict follows."""
        return self.review.gauge_mm if self.review else None

    @property
    def width_under(self) -> float | None:
        """All that can be said of the width of a crack that is too thin to measure."""
        return RESOLVED_PX * self.crack.pixel if self.crack.too_thin else None

    def to_json(self) -> dict[str, Any]:
        """Return the crack as the inventory holds it."""
        crack = self.crack
        return {
            "number": crack.number,
            **{name: _short(getattr(crack, name)) for name in _SIZES},
            "max_width_at": {"x": round(crack.x, 2), "y": round(crack.y, 2)},
            "too_thin": crack.too_thin,
            "width_under": _short(self.width_under),
            "direction": crack.direction,
            "area": _short(crack.area),
            "leaves_photo": crack.leaves_photo,
            "tips": [
                {"x": round(tip.x, 2), "y": round(tip.y, 2), "radius": _short(tip.radius)}
                for tip in crack.tips
            ],
            "verdict": self.verdict.value,
            "margin": _short(self.margin),
            "gauge_mm": self.gauge_mm,
            "note": self.review.note if self.review else "",
            "branches": [
                {
                    "length": _short(float(branch.lengths.sum())),
                    "centreline": np.round(branch.points, 2).tolist(),
                    "widths": np.round(branch.widths, 4).tolist(),
                }
                for branch in crack.branches
            ],
        }


@dataclass(frozen=True)
class PhotoSurvey:
    """One photo's cracks.

    Attributes:
        name: Its relative path, without a suffix.
        sha256: Of its file.
        captured: When it was taken, if its EXIF says.
        position: Latitude and longitude, only if they were asked for.
        measured: Every crack found, those that were rejected too.
        reviews: The engineer's rows, by their cracks' numbers.
        readings_mm: All their gauge readings, also those where no crack was found.
        margin_px: How far a width may be off, before the scale's own uncertainty.
        notes: What the engineer should know of this photo.
    """

    name: str
    sha256: str
    size: Size
    captured: str | None
    position: tuple[float, float] | None
    facts: Facts
    scale: Scale
    measured: list[Crack]
    reviews: dict[int, Review]
    readings_mm: list[float]
    margin_px: float
    notes: list[str]

    @property
    def unit(self) -> str:
        """``mm``, or ``px`` where it has no scale."""
        return self.scale.unit

    @property
    def limit(self) -> Limit | None:
        """The limit that was asked for, whether or not it could be applied."""
        return self.facts.limit

    @cached_property
    def mm_per_px(self) -> float | None:
        """The scale; under perspective, where it is coarsest."""
        return self.scale.coarsest(self.size) if self.scale.source else None

    @property
    def assessable(self) -> bool:
        """Whether a crack as wide as the limit would be 2 px or more throughout the photo."""
        if self.limit is None or self.mm_per_px is None:
            return False
        return round(self.limit.mm / self.mm_per_px, 6) >= RESOLVED_PX

    @cached_property
    def findings(self) -> list[Finding]:
        """The cracks that stand, by number."""
        return [self._judge(crack) for crack in self.measured if not self._is_rejected(crack)]

    @property
    def rejected(self) -> list[Finding]:
        """The cracks that the engineer has rejected."""
        return [self._judge(crack) for crack in self.measured if self._is_rejected(crack)]

    @property
    def verdict(self) -> Verdict:
        """Its gravest crack's. With none found, a photo is within only if it is assessable."""
        if self.limit and self.mm_per_px and not self.assessable:
            return Verdict.NOT_ASSESSABLE
        floor = Verdict.WITHIN if self.assessable else Verdict.NO_LIMIT
        read = [self.limit.judge(mm, 0) for mm in self.readings_mm] if self.limit else []
        verdicts = [floor, *read, *(each.verdict for each in self.findings)]
        return max(verdicts, key=lambda verdict: verdict.gravity)

    @cached_property
    def totals(self) -> dict[str, Any]:
        """The figures of the whole photo."""
        cracks, surface = [each.crack for each in self.findings], self.scale.surface(self.size)
        length, area = sum(c.length for c in cracks), sum(c.area for c in cracks)
        per, density_unit = (1e3, "m/m²") if self.unit == "mm" else (1e6, "px/MP")
        return {
            "cracks": len(cracks),
            "length": _short(length),
            "area": _short(area),
            "surface": _short(surface),
            "area_share": _short(area / surface),
            "density": _short(per * length / surface),
            "density_unit": density_unit,
            "verdicts": dict(Counter(each.verdict.value for each in self.findings)),
        }

    def worst(self) -> Finding | None:
        """Return the crack with the gravest verdict, and of those the widest."""
        return max(self.findings, key=self.standing, default=None)

    def standing(self, finding: Finding) -> tuple[int, bool, float]:
        """Return a key that sorts the worst crack of any photo last."""
        in_mm = self.unit == "mm" or finding.gauge_mm is not None
        return finding.verdict.gravity, in_mm, finding.gauge_mm or finding.crack.p95_width

    def to_json(self) -> dict[str, Any]:
        """Return the photo as the inventory holds it."""
        scale = {
            "source": self.scale.source,
            "mm_per_px": _short(self.mm_per_px),
            "uncertainty": _short(self.scale.uncertainty),
            "homography": self.scale.matrix.tolist(),
        }
        position = dict(zip(("latitude", "longitude"), self.position or (), strict=False))
        return {
            "name": self.name,
            "sha256": self.sha256,
            "width_px": self.size[1],
            "height_px": self.size[0],
            "captured": self.captured,
            **position,
            "structure": self.facts.structure,
            "element": self.facts.element,
            "unit": self.unit,
            "scale": scale if self.scale.source else None,
            "limit": self.limit and asdict(self.limit),
            "verdict": self.verdict.value,
            "notes": self.notes,
            "totals": self.totals,
            "cracks": [finding.to_json() for finding in self.findings],
            "rejected": [finding.to_json() for finding in self.rejected],
        }

    def _is_rejected(self, crack: Crack) -> bool:
        return crack.number in self.reviews and self.reviews[crack.number].rejected

    def _judge(self, crack: Crack) -> Finding:
        review = self.reviews.get(crack.number)
        margin = self.margin_px * crack.pixel + self.scale.uncertainty * crack.p95_width
        if self.limit and review and review.gauge_mm:
            verdict = self.limit.judge(review.gauge_mm, 0)
        elif self.limit and self.scale.source:
            verdict = self.limit.judge(crack.p95_width, margin, assessable=self.assessable)
        else:
            verdict = Verdict.NO_LIMIT
        return Finding(crack, verdict, margin, review)


@dataclass(frozen=True)
class Element:
    """The photos of one element of a structure."""

    structure: str
    name: str
    photos: list[PhotoSurvey]

    @property
    def worst(self) -> tuple[PhotoSurvey, Finding] | None:
        """Its worst crack, and the photo that shows it."""
        each = [(photo, finding) for photo in self.photos if (finding := photo.worst())]
        return max(each, key=lambda pair: pair[0].standing(pair[1]), default=None)

    @property
    def verdict(self) -> Verdict:
        """The gravest of its photos' and its cracks'."""
        cracks = [self.worst[1].verdict] if self.worst else []
        return max([*cracks, *(photo.verdict for photo in self.photos)], key=lambda v: v.gravity)


@dataclass(frozen=True)
class Inventory:
    """The result of ``crackbench measure``.

    Attributes:
        photos: Those that were measured, in the order given.
        failures: A message for each that was not, by its name.
        about: When it was made, by which version and model, and with which settings.
    """

    photos: Sequence[PhotoSurvey]
    failures: dict[str, str]
    about: dict[str, Any]

    def elements(self) -> list[Element]:
        """Return the elements, the gravest first. Photos with none named form one."""
        groups: dict[tuple[str, str], list[PhotoSurvey]] = defaultdict(list)
        for photo in self.photos:
            groups[photo.facts.structure.casefold(), photo.facts.element.casefold()].append(photo)
        found = [Element(g[0].facts.structure, g[0].facts.element, g) for g in groups.values()]
        return sorted(found, key=lambda element: -element.verdict.gravity)

    def head(self) -> dict[str, Any]:
        """Return all of the JSON but the photos. A failure's message would show local paths."""
        return {"format": FORMAT, **self.about, "not_measured": list(self.failures)}

    def to_json(self) -> dict[str, Any]:
        """Return what ``measure --json`` prints."""
        return self.head() | {"photos": [photo.to_json() for photo in self.photos]}


def _short(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.6g}")
