"""Which of a survey's photos overlap each other, and which earlier photos show their surface."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from crackbench.cluster import map_anywhere
from crackbench.errors import CrackbenchError
from crackbench.inspection.cache import SURVEY
from crackbench.inspection.folder import SurveyFolder
from crackbench.inspection.maps import Features, Link, describe, likely_pairs, link_photos
from crackbench.inspection.open_photo import Job, Settings
from crackbench.inspection.previous import Previous
from crackbench.io.ledger import file_digest
from crackbench.io.orthophotos import open_photo

MIN_SIDE_PX = 300  # smaller pictures are a dataset's tiles, and no photos of one inspection


@dataclass(frozen=True)
class Overlaps:
    """Links by the indices of the survey's jobs, and of the earlier survey's photos.

    Attributes:
        blurs: Each photo's, as `Features` has it.
    """

    links: list[tuple[int, int, Link]]
    earlier: list[tuple[int, int, Link]]
    blurs: dict[int, float]


def find_overlaps(
    settings: Settings, jobs: Sequence[Job], previous: Previous | None, *, join: bool
) -> Overlaps:
    """Return the links that the photos themselves show."""
    photos = [index for index, job in enumerate(jobs) if job.source.photo]
    joined = [index for index in photos if join and max(jobs[index].contents.size) >= MIN_SIDE_PX]
    if not (previous or joined[1:]):
        return Overlaps([], [], {})
    old = [each.sha256 for each in previous.survey.photos] if previous else []

    def find() -> Overlaps:
        wanted = photos if previous else joined
        found = map_anywhere(
            partial(features_of, settings), [jobs[i] for i in wanted], "Describing"
        )
        own = dict(zip(wanted, found, strict=True))
        # By their pixels, so that the order in which they were given changes nothing.
        order = sorted(joined, key=lambda index: jobs[index].contents.pixels)
        pairs = [(order[i], order[j]) for i, j in likely_pairs([own[index] for index in order])]
        pairs = sorted({*pairs, *(p for p in pairwise(joined) if p[::-1] not in pairs)})
        names = [job.contents.pixels for job in jobs]
        links, earlier = _linked(settings, jobs, own, own, names, pairs, "links"), []
        if previous:
            records = zip(previous.paths, previous.survey.photos, strict=True)
            files = [(path, each.id, each.sha256, each.pixels) for path, each in records]
            theirs = list(
                map_anywhere(
                    partial(_earlier_features, settings, previous.root), files, "Describing"
                )
            )
            pairs = [(photos[i], j) for i, j in likely_pairs([own[i] for i in photos], theirs)]
            earlier = _linked(settings, jobs, own, dict(enumerate(theirs)), old, pairs, "earlier")
        return Overlaps(links, earlier, {index: each.blur for index, each in own.items()})

    inputs = [job.contents.pixels for job in jobs], photos, joined, old
    return settings.cache.memo(f"{SURVEY}.overlaps", inputs, Overlaps, find)


def features_of(settings: Settings, job: Job) -> Features:
    """Return a photo's features."""
    compute = partial(_described, job.source.path, settings.white)
    return settings.cache.memo(f"{job.known.id}.features", job.contents.pixels, Features, compute)


def _earlier_features(settings: Settings, root: Path, work: tuple[Path, str, str, str]) -> Features:
    """Return an earlier photo's features, which its own survey may have kept."""
    path, letters, sha256, pixels = work
    if file_digest(path) != sha256:
        raise CrackbenchError(
            f"{path} has changed since the earlier survey measured it. Put the original back, "
            "or run that survey again."
        )
    kept = replace(settings, folder=SurveyFolder(root)).cache.get(
        f"{letters}.features", pixels, Features
    )
    compute = partial(_described, path, settings.white)
    return kept or settings.cache.memo(f"{SURVEY}.{sha256}", sha256, Features, compute)


def _described(path: Path, white: int | None) -> Features:
    with open_photo(path, white) as file:
        return describe(file)


def _linked(
    settings: Settings,
    jobs: Sequence[Job],
    own: dict[int, Features],
    others: dict[int, Features],
    digests: Sequence[str],
    pairs: Sequence[tuple[int, int]],
    kind: str,
) -> list[tuple[int, int, Link]]:
    """Return the links among some pairs. Each photo's are cached together."""
    partners = defaultdict(list)
    for one, other in pairs:
        partners[one].append(other)
    cache = settings.cache

    def link(work: tuple[str, object, Features, list[Features]]) -> list[Link | None]:
        slot, inputs, photo, rest = work
        return cache.memo(
            slot, inputs, list[Link | None], lambda: [link_photos(photo, each) for each in rest]
        )

    work = [
        (
            f"{jobs[one].known.id}.{kind}",
            (jobs[one].contents.pixels, [digests[each] for each in rest]),
            own[one],
            [others[each] for each in rest],
        )
        for one, rest in partners.items()
    ]
    found = zip(partners.items(), map_anywhere(link, work, "Finding overlaps"), strict=True)
    return [
        (one, other, each)
        for (one, rest), links in found
        for other, each in zip(rest, links, strict=True)
        if each
    ]
