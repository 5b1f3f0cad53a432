"""A map's record and drawings, from those of its photos."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
from msgspec import structs
from scipy.spatial import KDTree

from crackbench import arrays
from crackbench.inspection import corrections as edits
from crackbench.inspection.arrangement import Group
from crackbench.inspection.assessment import assess, gone_stretch, scale_record
from crackbench.inspection.changes import Past, earlier_view, followed
from crackbench.inspection.corrections import Entry, Stage
from crackbench.inspection.limits import Verdict
from crackbench.inspection.maps import Layout, Mosaic, merge_stages, on_map
from crackbench.inspection.maps.planes import inverse, moved
from crackbench.inspection.open_photo import OpenPhoto
from crackbench.inspection.overlaps import features_of
from crackbench.inspection.quality import Coverage
from crackbench.inspection.records import Crack, Gone, Map, Photo, Placed
from crackbench.inspection.sizes import Measured, first_order
from crackbench.inspection.surveyor import Surveyor
from crackbench.inspection.verdicts import Judge
from crackbench.io.files import name_list
from crackbench.io.windows import Box

SAME_SCALE = 0.1  # the share by which a photo's own scale may differ from its map's
MIN_SHARED = 0.2  # of a photo's crack, which lies on the map's crack that it is part of
OPEN_PHOTOS = 4


def map_record(
    surveyor: Surveyor,
    group: Group,
    surveyed: Sequence[tuple[Photo, Stage]],
    entries: Sequence[Sequence[Entry]],
) -> Map:
    """Return a map, given each of its photos' record, stage and own entries."""
    layout, photos = group.layout, [photo for photo, _ in surveyed]
    stage = merge_stages(layout, [stage for _, stage in surveyed])
    own = [
        (index, entry.edit) for index, each in enumerate(entries) for entry in edits.in_force(each)
    ]
    applied = [on_map(layout, index, edit) for index, edit in own]
    excluded = [np.array(edit.corners) for edit in applied if isinstance(edit, edits.Exclude)]
    limit = min(filter(None, (each.limit for each in photos)), key=lambda x: x.mm, default=None)
    judge = Judge(layout.scale, stage.coverage, limit, surveyor.margin_px, from_photo=True)

    def name(standing: list[Measured], rejected: list[Measured]) -> list[list[Measured]]:
        standing = _named(standing, layout, photos, lambda photo: photo.cracks, surveyor.past)
        return [standing, _named(rejected, layout, photos, lambda photo: photo.rejected, None)]

    about, stage = _about(group, photos), replace(stage, excluded=tuple(excluded))
    coverages = [stage.coverage for _, stage in surveyed]
    about["gone"] = [
        each
        for index, photo in enumerate(photos)
        for each in _gone(layout, index, photo, coverages)
    ]
    whole = assess(about, judge, stage, applied, name, surveyor.width_classes)
    if lacking := _left_out(whole, photos):
        whole.notes.append(
            f"Over the limit in one photo, and not found in the best photo of that place: "
            f"{name_list(lacking)}."
        )
        whole.verdict = max(whole.verdict, Verdict.TOO_CLOSE, key=lambda each: each.severity)
    return Map(
        **structs.asdict(whole),
        photos=[photo.name for photo in photos],
        placed=[Placed(p.id, m) for p, m in zip(photos, layout.matrices, strict=True)],
    )


class OpenMap(Mosaic):
    """A map's picture, which keeps a few photos open until it is closed."""

    def __init__(self, surveyor: Surveyor, group: Group) -> None:
        self._surveyor, self._jobs = surveyor, group.jobs
        self._open: dict[int, tuple[ExitStack, OpenPhoto]] = {}
        super().__init__(
            group.layout,
            lambda index: self._photo(index).file,
            lambda index: features_of(surveyor, group.jobs[index]).small(),
        )

    def before(self, box: Box) -> arrays.Photo | None:
        """Return a window as the previous survey saw it, if it did."""
        middle = np.array([[(span.start + span.stop) / 2 for span in box[::-1]]])
        if (index := int(self._layout.owners(middle)[0])) < 0:
            return None
        photo, to_photo = self._photo(index), inverse(self._layout.matrices[index])
        return earlier_view(photo.job.earlier, photo.opened, to_photo, box)

    def close(self) -> None:
        """Let go of the photos' files."""
        while self._open:
            self._open.popitem()[1][0].close()

    def _photo(self, index: int) -> OpenPhoto:
        if index not in self._open:
            if len(self._open) == OPEN_PHOTOS:
                self._open.pop(next(iter(self._open)))[0].close()
            self._open[index] = (s := ExitStack()), self._surveyor.in_use(self._jobs[index], s)
        return self._open[index][1]


def _about(group: Group, photos: Sequence[Photo]) -> dict[str, Any]:
    layout, first, notes = group.layout, photos[0], []
    if layout.disagreement > SAME_SCALE:
        notes.append(
            f"Its photos' own scales differ from the map's by up to {layout.disagreement:.0%}. "
            "Give a scale only to the photos for which it holds: the others take it from those."
        )
    for note in dict.fromkeys(note for photo in photos for note in photo.input_notes):
        notes.append(f"{name_list([p.name for p in photos if note in p.input_notes])}: {note}")
    sources = Counter(photo.mask_source for photo in photos)
    return dict(
        id=group.id,
        name=f"Map {first.id}",
        sha256="",
        width_px=layout.size[1],
        height_px=layout.size[0],
        captured=min(filter(None, (photo.captured for photo in photos)), default=None),
        structure=first.structure,
        element=first.element,
        scale=scale_record(layout.scale, layout.size),
        mask_source=sources.most_common(1)[0][0],
        notes=notes,
        advice=[],
        reviewed=all(photo.reviewed for photo in photos),
        earlier=list(dict.fromkeys(name for photo in photos for name in photo.earlier)),
    )


def _named(
    cracks: Sequence[Measured],
    layout: Layout,
    photos: Sequence[Photo],
    own: Callable[[Photo], list[Crack]],
    past: Past | None,
) -> list[Measured]:
    """Name each crack after the oldest of the photos' cracks that it consists of."""
    if not cracks:
        return []
    cracks = sorted(cracks, key=lambda each: first_order(each.crack))
    tree = KDTree(np.vstack([each.points for each in cracks]))
    owners = np.repeat(np.arange(len(cracks)), [len(each.points) for each in cracks])
    parts: list[list[tuple[str, str]]] = [[] for _ in cracks]
    names: list[list[tuple[bool, str]]] = [[] for _ in cracks]
    for index, photo in enumerate(photos):
        for crack in own(photo):
            points = np.vstack([branch.centreline for branch in crack.branches])
            gaps, at = tree.query(moved(layout.matrices[index], points))
            reach = 2 * layout.slacks[index] + max(b.widths_px.max() for b in crack.branches)
            for rank, (whole, count) in enumerate(Counter(owners[at[gaps <= reach]]).most_common()):
                if count >= MIN_SHARED * min(len(points), len(cracks[whole].points)):
                    names[whole].append((rank > 0, crack.id))
                    parts[whole] += [] if rank else [(photo.name, crack.id)]
    unnamed = [m._replace(crack=structs.replace(m.crack, id="")) for m in cracks]
    cracks = followed(unnamed, past, layout.scale.unit) if past else unnamed
    taken = {each.crack.id for each in cracks} | {name for name, _ in (past.cracks if past else ())}
    named = []
    for place in sorted(range(len(cracks)), key=lambda place: not parts[place]):
        offered = [name for _, name in sorted(names[place], key=lambda each: each[0])]
        stem = next(iter(offered), f"{photos[0].id}0")
        offered += [f"{stem}{letter}" for letter in (*ascii_lowercase[1:], f"-{place}")]
        taken.add(name := cracks[place].crack.id or next(n for n in offered if n not in taken))
        crack = structs.replace(cracks[place].crack, id=name, number=place + 1, parts=parts[place])
        named.append(cracks[place]._replace(crack=crack))
    return sorted(named, key=lambda each: each.crack.number)


def _gone(
    layout: Layout, index: int, photo: Photo, coverages: Sequence[Coverage]
) -> Iterator[Gone]:
    for each in photo.gone:
        points = moved(layout.matrices[index], each.centreline)
        if layout.owners(points[[len(points) // 2]], coverages)[0] == index:
            yield gone_stretch(each.id, points, layout.scale)


def _left_out(whole: Photo, photos: Sequence[Photo]) -> list[str]:
    """Return the photos' certain cracks that are over the limit, and are not on the map."""
    mapped = {part for crack in whole.cracks for part in crack.parts}
    return [
        f"{crack.id} in {photo.name}"
        for photo in photos
        for crack in photo.cracks
        if crack.is_certain and crack.verdict is Verdict.OVER
        if (photo.name, crack.id) not in mapped
    ]
