"""One photo's cracks with their verdicts and quantities. All of it is quick to work out again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from crackbench.inspection.calibration import Scale, Size
from crackbench.inspection.cracks import Crack
from crackbench.inspection.finding import Finding, Judge, short
from crackbench.inspection.inputs import Facts, Limit, Review, Verdict, match_reviews
from crackbench.inspection.quality import Coverage
from crackbench.inspection.quantities import WidthClasses, length_by_width
from crackbench.inspection.remarks import Corrections
from crackbench.inspection.widths import LEAST_LIMIT_PX
from crackbench.io.files import count, name_list
from crackbench.io.georeference import Georeference
from crackbench.tabular import short_repr


@dataclass(frozen=True)
class PhotoSurvey:
    """One photo's cracks. With other ``reviews`` or ``facts`` it is judged anew, and not measured.

    Attributes:
        name: Its relative path, without a suffix.
        sha256: Of its file.
        captured: When it was taken, if its EXIF says.
        position: Latitude and longitude, only if they were asked for.
        georeference: An orthophoto's, likewise.
        coverage: Where it has data, and where it could show a fine crack.
        mask_source: ``model``, ``given``, ``corrected``, or ``mask only`` if there is no photo.
        measured: Every crack found, those that were rejected too.
        reviews: The engineer's rows.
        margin_px: The least that a width may be off, if the user gave it.
        remarks: On its file and its scale.
        width_classes: In its own unit.
    """

    name: str
    sha256: str
    captured: str | None
    position: tuple[float, float] | None
    georeference: Georeference | None
    facts: Facts
    scale: Scale
    coverage: Coverage
    mask_source: str
    measured: list[Crack]
    reviews: Sequence[Review]
    margin_px: float | None
    remarks: Sequence[str]
    width_classes: WidthClasses
    corrections: Corrections = field(default_factory=Corrections)

    @property
    def size(self) -> Size:
        """Its height and width in px."""
        return self.coverage.size

    @property
    def unit(self) -> str:
        """``mm``, or ``px`` where it has no scale."""
        return self.scale.unit

    @property
    def limit(self) -> Limit | None:
        """The limit that was asked for, whether or not it could be applied."""
        return self.facts.limit

    @property
    def flaw(self) -> str:
        """Why it could not show a fine crack, as a clause, or nothing."""
        return self.coverage.flaw if self.mask_source != "mask only" else ""

    @property
    def cut_off(self) -> str:
        """Which specks may be the end of a crack over the limit, as a clause, or nothing."""
        numbers = self._specks_over(at_edge=True)
        clause = f"a crack over the limit may go on beyond its edge, at no. {name_list(numbers)}"
        return clause if numbers else ""

    @cached_property
    def mm_per_px(self) -> float | None:
        """The scale; under perspective, where it is coarsest."""
        return self.scale.coarsest(self.size) if self.scale.source else None

    @property
    def limit_px(self) -> float | None:
        """The limit in px, where the photo is coarsest."""
        if not (self.limit and self.mm_per_px):
            return None
        return round(self.limit.mm / self.mm_per_px / self.scale.file_factor, 6)

    @property
    def assessable(self) -> bool:
        """Whether a crack as wide as the limit would show in nearly all of the photo."""
        return (self.limit_px or 0) >= LEAST_LIMIT_PX and not self.flaw

    @cached_property
    def notes(self) -> list[str]:
        """What the engineer should know of this photo, and do about it."""
        advice = ["Take the photo again."] * bool(self.flaw)
        if self.limit and self.limit_px is not None and self.limit_px < LEAST_LIMIT_PX:
            finest = self.limit.mm / LEAST_LIMIT_PX
            advice = [f"Take the photo again at {finest:.3g} mm per px at the very most."]
        if self.cut_off and self.verdict is Verdict.NOT_ASSESSABLE:
            advice.append("Photograph the surface beyond that edge, or reject the piece.")
        if self.scale.file_factor > 1:
            advice.append("Check its scale. Two points of known distance settle it.")
        if self.facts.unlisted:
            advice.append("The table has no row for it, so the command's own options apply.")
        return self.statements + advice

    @cached_property
    def statements(self) -> list[str]:
        """Those of the notes that a client should read too."""
        notes = [*self.remarks, *self._matched[1]]
        notes += [f"Note at x {x:.0f}, y {y:.0f}: {text}" for x, y, text in self.corrections.notes]
        if excluded := self.corrections.excluded:
            notes.append(f"Excluded in review, and not counted: {count(len(excluded), 'region')}.")
        if self.flaw:
            notes.append(f"Not assessable: {self.flaw}.")
        elif self.coverage.shares:
            notes.append(f"Parts were not assessed: {self.coverage.in_words}.")
        if self.limit and self.limit_px is None:
            notes.append("Without a scale, its sizes are in px and the limit is not applied.")
        elif self.limit and (self.limit_px or 0) < LEAST_LIMIT_PX:
            notes.append(
                f"Not assessable: the limit of {self.limit.mm:g} mm is {self.limit_px:.2f} px, "
                "so a crack over it could be missed."
            )
        is_bare = all(crack.speck for crack in self.measured) and not self.worst()
        if is_bare and self.mask_source == "model" and not (self.flaw or self.cut_off):
            notes.append("No crack was found. A model can miss a dead straight or a faint one.")
        if self.verdict is not Verdict.OVER:
            if wide := self._specks_over(at_edge=False):
                notes.append(
                    f"Too short to decide the photo, and wider than the limit: "
                    f"{count(len(wide), 'speck')}, no. {name_list(wide)}."
                )
            notes += [f"Not assessable: {self.cut_off}."] * bool(self.cut_off)
        worst = self.worst()
        if self.verdict is Verdict.OVER and not (worst and worst.verdict is Verdict.OVER):
            over = (f for f in self.findings if f.unconfirmed and f.verdict is Verdict.OVER)
            if numbers := [each.crack.number for each in over]:
                notes.append(f"Only doubtful cracks are over the limit: no. {name_list(numbers)}.")
        return notes + [doubt for finding in self.findings for doubt in finding.doubts]

    @cached_property
    def findings(self) -> list[Finding]:
        """The cracks that stand, by number."""
        return [self._judge(crack) for crack in self.measured if not self._is_rejected(crack)]

    @cached_property
    def rejected(self) -> list[Finding]:
        """The cracks that the engineer has rejected."""
        return [self._judge(crack) for crack in self.measured if self._is_rejected(crack)]

    @cached_property
    def verdict(self) -> Verdict:
        """Its gravest crack's, specks aside. Only a traced crack can make it within."""
        verdicts = [
            each.verdict
            for each in self.findings
            if not (each.crack.speck or each.crack.only_gauged)
            or (each.gauge_mm and each.verdict is not Verdict.WITHIN)
        ]
        if not self.assessable:
            verdicts.append(Verdict.NO_LIMIT if self.limit_px is None else Verdict.NOT_ASSESSABLE)
        if self.cut_off:
            verdicts.append(Verdict.NOT_ASSESSABLE)
        if self.gauged_over:
            verdicts.append(Verdict.OVER)  # also where no crack was found
        return max(verdicts, key=lambda verdict: verdict.gravity, default=Verdict.NONE_FOUND)

    @property
    def gauged_over(self) -> bool:
        """Whether any gauge reading is over the limit."""
        limit = self.limit
        return bool(limit and any(limit.is_passed_by(r.gauge_interval[0]) for r in self.reviews))

    @cached_property
    def totals(self) -> dict[str, Any]:
        """The numbers of the whole photo."""
        cracks, surface = [each.crack for each in self.findings], self.coverage.surface(self.scale)
        length, area = sum(c.length for c in cracks), sum(c.area for c in cracks)
        per, density_unit = (1e3, "m/m²") if self.unit == "mm" else (1e6, "px/MP")
        return {
            "cracks": len(cracks),
            "specks": sum(crack.speck for crack in cracks),
            "length": length,
            "length_by_width": length_by_width(cracks, self.width_classes),
            "area": short(area),
            "surface": short(surface),
            "area_share": short(area / surface),
            "density": short(per * length / surface),
            "density_unit": density_unit,
            "verdicts": dict(Counter(each.verdict.value for each in self.findings)),
        }

    def worst(self) -> Finding | None:
        """Return the crack with the gravest verdict, and of those the widest.

        It is neither a speck nor doubtful, unless it was read with a gauge.
        """
        deciding = (f for f in self.findings if f.gauge_mm or not (f.crack.speck or f.unconfirmed))
        return max(deciding, key=self.standing, default=None)

    def standing(self, finding: Finding) -> tuple[bool, bool, int, bool, float]:
        """Return a key that sorts the worst crack of any photo last."""
        counts, in_mm = not finding.crack.speck or bool(finding.gauge_mm), self.unit == "mm"
        width = float(np.clip(finding.measured.width, *finding.interval))
        return counts, not finding.unconfirmed, finding.verdict.gravity, in_mm, width

    def to_json(self) -> dict[str, Any]:
        """Return the photo as the inventory holds it."""
        scale = {
            "source": self.scale.source,
            "table_row": self.facts.scale_row,
            "mm_per_px": short(self.mm_per_px),
            "uncertainty": short(self.scale.uncertainty),
            "homography": self.scale.matrix.tolist(),
        }
        position = dict(zip(("latitude", "longitude"), self.position or (), strict=False))
        keys = "reason", "left", "top", "right", "bottom"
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
            "mask_source": self.mask_source,
            "limit": self.limit and asdict(self.limit),
            "verdict": self.verdict.value,
            "assessable": self.assessable,
            "unassessed_share": short(self.unassessed_share),
            "unassessed": [dict(zip(keys, box, strict=True)) for box in self.coverage.boxes()],
            "notes": self.notes,
            **self.corrections.to_json(),
            "totals": self.totals,
            "cracks": [finding.to_json() for finding in self.findings],
            "rejected": [finding.to_json() for finding in self.rejected],
        }

    @property
    def unassessed_share(self) -> float | None:
        """The share of it that is blurred or badly exposed. A mask alone does not tell."""
        return None if self.mask_source == "mask only" else self.coverage.unassessed

    @cached_property
    def _matched(self) -> tuple[dict[int, list[Review]], list[str]]:
        return match_reviews(self.reviews, [crack for crack in self.measured if not crack.rejected])

    def _specks_over(self, *, at_edge: bool) -> list[int]:
        over = (each.crack for each in self.findings if each.verdict is Verdict.OVER)
        return [crack.number for crack in over if crack.speck and crack.leaves_photo == at_edge]

    def _is_rejected(self, crack: Crack) -> bool:
        rows = self._matched[0].get(crack.number, ())
        return crack.rejected or any(review.rejected for review in rows)

    def _judge(self, crack: Crack) -> Finding:
        judge = Judge(self.scale, self.limit, self.margin_px, self.mask_source != "mask only")
        seen = self.assessable and not any(self.coverage.hides(b.points) for b in crack.branches)
        return judge.finding(crack, self._matched[0].get(crack.number, ()), assessable=seen)

    def __repr__(self) -> str:
        return short_repr(
            self, name=self.name, cracks=len(self.findings), verdict=self.verdict.value
        )
