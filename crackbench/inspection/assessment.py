"""One photo's record: its cracks with their ids and verdicts, its own verdict and its notes."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import structs

from crackbench.arrays import Floats
from crackbench.inspection.calibration import Scale, Size
from crackbench.inspection.condition import condition_states
from crackbench.inspection.corrections import (
    MAX_GAUGE_MM,
    Edit,
    Gauge,
    Note,
    Stage,
    nearest_crack,
)
from crackbench.inspection.limits import Verdict
from crackbench.inspection.records import (
    Annotation,
    Crack,
    Gone,
    Photo,
    PhotoScale,
    PhotoTotals,
    Unassessed,
    short,
)
from crackbench.inspection.sizes import Measured, gauged_only
from crackbench.inspection.summary import length_by_width
from crackbench.inspection.tracing import shares
from crackbench.inspection.verdicts import Judge
from crackbench.inspection.width_classes import WidthClasses
from crackbench.inspection.widths import LEAST_LIMIT_PX
from crackbench.io.files import count, name_list


def assess(
    about: dict[str, Any],
    judge: Judge,
    stage: Stage,
    edits: Sequence[Edit],
    name: Callable[[list[Measured], list[Measured]], list[list[Measured]]],
    classes: WidthClasses,
) -> Photo:
    """Return a photo's record.

    Args:
        about: The fields that its cracks do not change. Its notes and advice are added to.
        judge: With its scale and its limit.
        stage: Its traces after the edits.
        edits: Those in force, of which the readings and the notes are applied here.
        name: Gives the standing cracks and the rejected ones their ids.
        classes: In mm.
    """
    scale, coverage, limit = judge.scale, judge.coverage, judge.limit
    gauges = sorted((e for e in edits if isinstance(e, Gauge)), key=lambda gauge: -gauge.mm)
    notes = list(dict.fromkeys(edit for edit in edits if isinstance(edit, Note)))
    standing, rejected = stage.cracks(scale)
    for gauge in gauges:  # a reading counts wherever it was taken
        if not nearest_crack((each.crack for each in standing), *gauge.place):
            low, high = gauge.interval
            standing.append(
                gauged_only(*gauge.place, (gauge.mm, low, min(high, MAX_GAUGE_MM)), scale)
            )
    standing, rejected = name(standing, rejected)

    def crack_at(x: float, y: float) -> str:
        each = (nearest_crack((m.crack for m in own), x, y) for own in (standing, rejected))
        return next((crack.id for crack in each if crack), "")

    placed: list[Gauge | Note] = [*gauges, *notes]
    owners, doubts = {each: crack_at(*each.place) for each in placed}, []

    def judged(own: Measured) -> Crack:
        crack, more = judge.judged(own, [g for g in gauges if owners[g] == own.crack.id])
        doubts.extend(more)
        return structs.replace(
            crack, note="; ".join(n.text for n in notes if owners[n] == crack.id)
        )

    cracks, has_photo = list(map(judged, standing)), judge.from_photo
    coarsest = scale.coarsest(coverage.size) * scale.file_factor
    limit_px = round(limit.mm / coarsest, 6) if limit and scale.source else None
    words = [Annotation(*g.place, f"{g.reading} mm by gauge") for g in gauges]
    photo = Photo(
        **about,
        unit=scale.unit,
        limit=limit,
        limit_px=limit_px,
        verdict=Verdict.NONE_FOUND,
        assessable=(limit_px or 0) >= LEAST_LIMIT_PX and not (has_photo and coverage.flaw),
        unassessed_share=short(coverage.unassessed) if has_photo else None,
        unassessed=[Unassessed(*box) for box in coverage.boxes()],
        excluded=[list(map(tuple, polygon.tolist())) for polygon in stage.excluded],
        engineer_notes=[Annotation(*note.place, note.text) for note in notes if not owners[note]],
        annotations=words + [Annotation(*note.place, note.text) for note in notes],
        condition_states=condition_states(cracks, judge, classes) if scale.source else None,
        totals=_totals(cracks, judge, classes),
        cracks=cracks,
        rejected=list(map(judged, rejected)),
    )
    photo.verdict = _verdict(photo)
    _add_notes(photo, judge, doubts)
    return photo


def scale_record(
    scale: Scale, size: Size, table_row: int | None = None, *, in_review: bool = False
) -> PhotoScale | None:
    """Return a scale as the records hold it."""
    if not scale.source:
        return None
    return PhotoScale(
        source=scale.source,
        table_row=None if in_review else table_row,
        set_in_review=in_review,
        mm_per_px=short(scale.coarsest(size)),
        uncertainty=short(scale.uncertainty),
        homography=scale.matrix,
    )


def gone_stretch(crack_id: str, points: Floats, scale: Scale) -> Gone:
    """Return the record of a stretch that has gone."""
    return Gone(crack_id, short(shares(scale.apply(points)).sum()), points.round(2))


def _verdict(photo: Photo) -> Verdict:
    """Return its most severe crack's, specks aside. Only a traced crack can make it within."""
    verdicts = [
        crack.verdict
        for crack in photo.cracks
        if not (crack.speck or crack.only_gauged)
        or (crack.gauge_mm and crack.verdict is not Verdict.WITHIN)
    ]
    if not photo.assessable:
        verdicts.append(Verdict.NO_LIMIT if photo.limit_px is None else Verdict.NOT_ASSESSABLE)
    if _specks_over(photo, at_edge=True):
        verdicts.append(Verdict.NOT_ASSESSABLE)
    return max(verdicts, key=lambda verdict: verdict.severity, default=Verdict.NONE_FOUND)


def _specks_over(photo: Photo, *, at_edge: bool) -> str:
    """Return the ids of the specks that are wider than the limit."""
    over = (crack for crack in photo.cracks if crack.speck and crack.verdict is Verdict.OVER)
    return name_list([crack.id for crack in over if crack.leaves_photo == at_edge])


def _add_notes(photo: Photo, judge: Judge, doubts: list[str]) -> None:
    """Say why a photo is not cleared, what else to know of it, and what to do. Warnings lead."""
    limit, coverage, causes = photo.limit, judge.coverage, photo.not_assessed_because
    if judge.from_photo and (flaw := coverage.flaw or coverage.in_words):
        causes.append(flaw)
        if coverage.flaw:
            photo.advice.append("Photograph those parts again, or exclude them in the review.")
    if limit and photo.limit_px is None:
        causes.append("it has no scale, so its sizes are in px and the limit is not applied")
    elif limit and (photo.limit_px or 0) < LEAST_LIMIT_PX:
        causes.append(
            f"the limit of {limit.mm:g} mm is {photo.limit_px:.2f} px, "
            "so a crack over it could be missed"
        )
        finest = limit.mm / LEAST_LIMIT_PX
        photo.advice.append(f"Take the photo again at {finest:.3g} mm per px at the very most.")
    if photo.verdict is not Verdict.OVER:
        if cut_off := _specks_over(photo, at_edge=True):
            causes.append(f"a crack over the limit may go on beyond its edge, at {cut_off}")
            photo.advice.append("Photograph the surface beyond that edge, or reject the piece.")
        if wide := _specks_over(photo, at_edge=False):
            doubts.append(f"Too short to decide the photo, and wider than the limit: {wide}.")
    elif not any(crack.is_certain and crack.verdict is Verdict.OVER for crack in photo.cracks):
        over = [c.id for c in photo.cracks if c.verdict is Verdict.OVER and not c.speck]
        doubts.append(f"Only doubtful cracks are over the limit: {name_list(over)}.")
    is_bare = all(crack.speck for crack in (*photo.cracks, *photo.rejected))
    if is_bare and photo.mask_source == "model" and not coverage.flaw:
        found = "Only specks were" if photo.cracks else "No crack was"
        doubts.append(f"{found} found. A model can miss a crack that is faint or very straight.")
    if photo.excluded:
        doubts.append(
            f"Excluded in review, and not counted: {count(len(photo.excluded), 'region')}."
        )
    photo.notes += [f"Not assessed: {cause}." for cause in causes] + doubts + photo.advice
    photo.notes += [f"Note at x {n.x:.0f}, y {n.y:.0f}: {n.text}" for n in photo.engineer_notes]


def _totals(cracks: list[Crack], judge: Judge, classes: WidthClasses) -> PhotoTotals:
    lengths = length_by_width(cracks, judge.scale, classes)
    length = sum(each["length"] for each in lengths)
    surface, area = judge.coverage.surface(judge.scale), sum(crack.area for crack in cracks)
    per, density_unit = (1e3, "m/m²") if judge.scale.source else (1e6, "px/MP")
    return PhotoTotals(
        cracks=len(cracks),
        specks=sum(crack.speck for crack in cracks),
        length=length,
        length_by_width=lengths,
        area=short(area),
        surface=short(surface),
        area_share=short(area / surface),
        density=short(per * length / surface),
        density_unit=density_unit,
        verdicts=dict(Counter(crack.verdict.value for crack in cracks)),
    )
