"""A survey's photos in their maps, with what each takes from its neighbours and the last visit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from crackbench.cluster import map_anywhere
from crackbench.inspection import corrections as edits
from crackbench.inspection.calibration import Scale, Size, frame, picked_scale
from crackbench.inspection.changes import EarlierPhoto
from crackbench.inspection.corrections import Entry
from crackbench.inspection.maps import Layout, Link, Member, borrowed_entries
from crackbench.inspection.maps.adjustment import MIN_ERROR
from crackbench.inspection.open_photo import Job, last_edit
from crackbench.inspection.overlaps import Overlaps
from crackbench.inspection.previous import Previous
from crackbench.inspection.surveyor import Surveyor

PAINTED = 0.1  # of its blur: a photo whose mask the engineer has painted comes first
PLACING = edits.SetScale, edits.Overlap, edits.Apart, edits.Paint
"""The edits that bear on an arrangement."""

Links = dict[tuple[int, int], Link]


@dataclass(frozen=True)
class Group:
    """The photos of one map, in the order of its layout."""

    jobs: list[Job]
    layout: Layout

    @property
    def id(self) -> str:
        """The map's, after its oldest photo."""
        return f"map-{self.jobs[0].known.id}"


@dataclass(frozen=True)
class Arrangement:
    """All photos, and the groups that some of them form.

    Attributes:
        not_found: The earlier photos whose surface none of these shows.
    """

    jobs: list[Job]
    groups: list[Group]
    not_found: list[str]

    def shared(self, entries: dict[str, list[Entry]]) -> dict[str, list[Entry]]:
        """Return each photo's entries, with those made at its places in other photos."""
        shared = dict(entries)
        for group in self.groups:
            names = [job.known.id for job in group.jobs]
            own = [entries[name] for name in names]
            for name, mine, more in zip(
                names, own, borrowed_entries(group.layout, own), strict=True
            ):
                shared[name] = [*mine, *more]
        return shared


def arrange(
    surveyor: Surveyor,
    jobs: Sequence[Job],
    entries: dict[str, list[Entry]],
    overlaps: Overlaps,
    previous: Previous | None,
) -> Arrangement:
    """Return the maps that the overlaps and the engineer's edits make."""
    jobs, own = list(jobs), [entries[job.known.id] for job in jobs]
    links, not_found = _links(jobs, own, overlaps), []
    if previous:
        jobs = _after(previous, jobs, overlaps, links)
        found = {index for _, index, _ in overlaps.earlier}
        not_found = [p.name for index, p in enumerate(previous.survey.photos) if index not in found]
    joined, grouped = DisjointSet(range(len(jobs))), defaultdict[int, Links](dict)
    links = {
        pair: each for pair, each in links.items() if len({jobs[i].facts.place for i in pair}) < 2
    }
    for pair in links:
        joined.merge(*pair)
    for pair, link in links.items():
        grouped[joined[pair[0]]][pair] = link
    members = sorted({index for pair in links for index in pair})
    found_scales = map_anywhere(surveyor.own_scale, [jobs[index] for index in members])
    scales, groups = dict(zip(members, found_scales, strict=True)), []
    for root, among in grouped.items():
        order = sorted(joined.subset(root), key=lambda i: (len(name := jobs[i].known.id), name))
        place = {index: at for at, index in enumerate(order)}
        placed = [_member(jobs[i], own[i], scales[i], overlaps.blurs.get(i, 1)) for i in order]
        layout = Layout.of(placed, {(place[i], place[j]): each for (i, j), each in among.items()})
        for index, at in place.items():
            if layout.scale.source and not placed[at].scale.source:
                jobs[index] = replace(jobs[index], scale=layout.scale_of(at))
        groups.append(Group([jobs[index] for index in order], layout))
    return Arrangement(jobs, sorted(groups, key=lambda each: (len(each.id), each.id)), not_found)


def _links(jobs: Sequence[Job], entries: Sequence[Sequence[Entry]], overlaps: Overlaps) -> Links:
    apart = {index for index, own in enumerate(entries) if last_edit(edits.Apart, own)}
    links = {(i, j): link for i, j, link in overlaps.links if apart.isdisjoint((i, j))}
    holders = {job.contents.pixels: index for index, job in enumerate(jobs)}
    for index, own in enumerate(entries):
        for edit in (entry.edit for entry in edits.in_force(own)):
            if isinstance(edit, edits.Overlap) and holders.get(edit.pixels, index) != index:
                links.pop((other := holders[edit.pixels], index), None)
                links[index, other] = Link.of_clicks(np.array(edit.places), np.array(edit.others))
    return links


def _member(job: Job, entries: Sequence[Entry], scale: Scale, blur: float) -> Member:
    if picked := last_edit(edits.SetScale, entries):
        scale = picked_scale(picked.points, picked.lengths_mm, job.contents.size)
    blur *= PAINTED if last_edit(edits.Paint, entries) else 1
    return Member(job.contents.size, scale if scale.source else job.scale or scale, blur)


def _after(previous: Previous, jobs: list[Job], overlaps: Overlaps, links: Links) -> list[Job]:
    """Return the jobs with their earlier photos, and with what was said of those."""
    earlier = defaultdict(list)
    for index, old, link in sorted(overlaps.earlier, key=lambda each: -len(each[2].points)):
        photo = previous.survey.photos[old]
        earlier[index].append(
            EarlierPhoto(photo, previous.paths[old], link, previous.numbers(photo))
        )
    # A photo of new ground belongs to the element of the photos that it overlaps.
    said = {index: own[0].record for index, own in earlier.items()}
    pairs = [way for pair in links for way in (pair, pair[::-1])]
    while reached := {j: said[i] for i, j in pairs if i in said and j not in said}:
        said |= reached
    jobs = list(jobs)
    for index, record in said.items():
        facts, size = jobs[index].facts, jobs[index].contents.size
        if not (facts.structure or facts.element):
            facts = replace(facts, structure=record.structure, element=record.element)
        jobs[index] = replace(
            jobs[index],
            facts=replace(facts, limit=facts.limit or record.limit),
            earlier=tuple(earlier[index]),
            scale=next(
                filter(None, (_scale_from(each, previous, size) for each in earlier[index])), None
            ),
        )
    return jobs


def _scale_from(photo: EarlierPhoto, previous: Previous, size: Size) -> Scale | None:
    if not (scale := previous.scales.get(photo.record.id)):
        return None
    # The link is less sure, the farther the photo reaches beyond what both show.
    reach = np.ptp(frame(size), axis=0).sum() / np.ptp(points := photo.link.points, axis=0).sum()
    doubt = scale.uncertainty + MIN_ERROR * float(reach) ** 2
    taken = Scale(scale.homography @ photo.link.matrix, "previous", doubt)
    return None if taken.is_too_flat(size, points.mean(axis=0, keepdims=True)) else taken
