"""Laying one photo on another: keypoints propose a homography, and the surface must confirm it."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from crackbench.arrays import Floats
from crackbench.inspection.calibration import Scale, Size, frame
from crackbench.inspection.maps.features import SMALL_PX, Features, Texture
from crackbench.inspection.maps.planes import (
    inverse,
    margins,
    moved,
    resizing,
    shifting,
    similarity,
    zoom_at,
)

RATIO = 0.85  # a match is nearer than the next best by this
SLACK = 0.005  # of a photo's longer side: how far a lens or a bent surface may move a match
MIN_MATCHES = 4
MAX_ZOOM = 16  # between a close-up and its overview
MAX_STRETCH = 3  # of one photo against the other, in any direction

COMPARED_PX = 512  # the longer side at which the surface is compared
PATCH_PX, SEARCH_PX, MAX_PATCHES = 24, 6, 300
MIN_LIKENESS = 0.5  # a patch's correlation
MIN_CONTRAST = 0.6  # of a patch that says anything, in the units of `texture`
MIN_PATCHES, MIN_SHARE = 8, 0.2  # of those, which must agree
MIN_SPREAD = 0.3  # the share of the overlap that they must span
MIN_ROUGH_LIKENESS, MIN_ROUGH_OVERLAP = 0.3, 0.25  # from which a shift is worth confirming
NEAREST = 5  # matches, whose misfit corrects a point


@dataclass(frozen=True)
class Link:
    """How one photo lies on another.

    Attributes:
        matrix: The homography from the first photo's px to the second's.
        points: Places in the first photo.
        others: The same places in the second.
    """

    matrix: Floats
    points: Floats
    others: Floats

    @classmethod
    def of_clicks(cls, points: Floats, others: Floats) -> "Link":
        """Return the link between two or more places that were picked in both photos."""
        return cls(similarity(points, others), points, others)

    def reversed(self) -> "Link":
        """Return it from the second photo to the first."""
        return Link(inverse(self.matrix), self.others, self.points)

    def carry(self, points: Floats) -> Floats:
        """Return where points of the first photo lie in the second, following a bent surface."""
        misfits = self.others - moved(self.matrix, self.points)
        near = KDTree(self.points).query(points, range(1, 1 + min(NEAREST, len(misfits))))[1]
        return np.asarray(moved(self.matrix, points) + np.median(misfits[near], axis=1))

    def near(self, place: Floats) -> Floats:
        """Return the homography that holds close to one place of the first photo."""
        misfit = self.carry(place[None]) - moved(self.matrix, place[None])
        return shifting(*misfit[0]) @ self.matrix


def link_photos(one: Features, other: Features) -> Link | None:
    """Return how a photo lies on another, if they show the same surface beyond doubt."""
    for matrix in _proposals(one, other):
        if zoom_at(matrix, frame(one.size).mean(axis=0, keepdims=True))[0] <= 1:
            link = _confirmed(one, other, matrix)
        else:
            link = (back := _confirmed(other, one, inverse(matrix))) and back.reversed()
        if link:
            return link
    return None


def _proposals(one: Features, other: Features) -> Iterator[Floats]:
    if (matrix := _by_keypoints(one, other)) is not None:
        yield matrix
        # Few matches may give a poor fit one way, and a good one the other way.
        if (matrix := _by_keypoints(other, one)) is not None:
            yield inverse(matrix)
    if (matrix := _by_shift(one, other)) is not None:
        yield matrix


def _by_keypoints(one: Features, other: Features) -> Floats | None:
    """Return a homography that some keypoints agree on."""
    if min(len(one.points), len(other.points)) < MIN_MATCHES:
        return None
    likeness = _unit(one) @ _unit(other).T
    rows, best = np.arange(len(likeness)), likeness.argmax(axis=1)
    first, likeness[rows, best] = likeness[rows, best], -1
    clear = rows[1 - first < RATIO**2 * (1 - likeness.max(axis=1))]
    clear = clear[np.argsort(-first[clear])]
    # SIFT gives a place once for each of its directions, and that must count as one match.
    clear = clear[np.unique(other.points[best[clear]] @ (1, 1j), return_index=True)[1]]
    clear = clear[np.unique(one.points[clear] @ (1, 1j), return_index=True)[1]]
    fit = _fit(one.points[clear], other.points[best[clear]], max(2, SLACK * max(other.size)))
    return fit[0] if fit else None


def _by_shift(one: Features, other: Features) -> Floats | None:
    """Return the best shift between two frames of a pan, whose blur may leave few keypoints."""
    if one.size != other.size:
        return None
    # A line along the pan fits at any shift, and so says nothing.
    ours, theirs = (each.rough - each.rough.mean(axis=1, keepdims=True) for each in (one, other))
    ours, theirs = (each - each.mean(axis=0) for each in (ours, theirs))
    height, width = ours.shape
    sums = cv2.matchTemplate(np.pad(theirs, [(height - 1,), (width - 1,)]), ours, cv2.TM_CCORR)
    overlaps = np.outer(*(side - np.abs(np.arange(1 - side, side)) for side in ours.shape))
    merits = sums / np.sqrt(overlaps) * (overlaps >= MIN_ROUGH_OVERLAP * ours.size)
    down, across = best = np.unravel_index(merits.argmax(), sums.shape)
    if sums[best] / overlaps[best] <= MIN_ROUGH_LIKENESS * ours.std() * theirs.std():
        return None
    shift = np.subtract((across, down), (width - 1, height - 1))
    return shifting(*shift * np.divide(one.size, ours.shape)[::-1])


def _unit(photo: Features) -> np.ndarray:
    """Return RootSIFT descriptors."""
    counts = photo.descriptors.astype(np.float32)
    return np.asarray(np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1)))


def _fit(points: Floats, others: Floats, slack_px: float) -> tuple[Floats, np.ndarray] | None:
    """Return the plainest homography that most matches agree with, and which do."""
    if len(points) < MIN_MATCHES:
        return None
    rough = cv2.estimateAffinePartial2D(points, others, None, cv2.RANSAC, 2 * slack_px, 5000)[1]
    if (agree := rough.ravel() > 0).sum() < MIN_MATCHES:
        return None
    fits = [similarity(points[agree], others[agree])]
    # Few matches, or matches along one line, cannot tell a perspective.
    spread = np.linalg.eigvalsh(np.cov(points[agree].T))[0] ** 0.5 * zoom_at(fits[0], points[:1])[0]
    if agree.sum() >= 2 * MIN_MATCHES and spread > 5 * slack_px:
        matrix = cv2.findHomography(points, others, cv2.USAC_MAGSAC, slack_px)[0]
        fits = fits if matrix is None else [np.asarray(matrix, float), *fits]
    agreeing = [np.hypot(*(moved(each, points) - others).T) < slack_px for each in fits]
    best = int(np.argmax(np.sum(agreeing, axis=1)))
    is_fit = agreeing[best].sum() >= MIN_MATCHES and abs(np.linalg.det(fits[best])) > 1e-9
    return (fits[best], agreeing[best]) if is_fit else None


def _confirmed(fine: Features, coarse: Features, matrix: Floats) -> Link | None:
    """Return the link if the patches of the overlap agree with a homography."""
    corners, plane = frame(fine.size), Scale(matrix, None)
    stretches = np.linalg.svd(plane.jacobians(corners), compute_uv=False)
    mirrored = (np.linalg.det(plane.jacobians(corners)) <= 0).any()
    if mirrored or np.ptp(np.log(stretches)) > np.log(MAX_STRETCH):
        return None
    if (zoom := float(np.exp(np.log(stretches).mean()))) < 1 / MAX_ZOOM:
        return None
    # Both are seen in the finer photo's frame, with no more detail than the coarser one has.
    shrink = min(COMPARED_PX / max(fine.size), zoom * min(1, SMALL_PX / max(coarse.size)), 1)
    ours, theirs = fine.texture(shrink), coarse.texture(shrink / zoom)
    enlarge, reduce = resizing(ours.shape, fine.size), resizing(coarse.size, theirs.shape)
    for _ in range(2):  # the first fit may hold for a part of the overlap only
        warp, flags = reduce @ matrix @ enlarge, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        laid = np.asarray(
            cv2.warpPerspective(theirs, warp, ours.shape[::-1], flags=flags), np.float32
        )
        centres = _patch_centres(ours.shape, warp, theirs.shape)
        found = np.reshape(
            [_patch(ours, laid, *each) for each in centres.astype(int).tolist()], (-1, 4)
        )
        alike = np.flatnonzero(found[:, 2] >= MIN_LIKENESS)
        points, others = moved(enlarge, centres), moved(matrix @ enlarge, centres + found[:, :2])
        if not (fit := _fit(points[alike], others[alike], 2 * zoom / shrink)):
            return None
        matrix, agree = fit[0], alike[fit[1]]
    # A marker or a bolt in two photos of different walls agrees too, but only where it lies.
    telling = found[:, 3] > MIN_CONTRAST
    areas = [cv2.contourArea(cv2.convexHull(each)) for each in (centres[agree], centres)]
    if telling[agree].sum() < max(MIN_PATCHES, MIN_SHARE * telling.sum()):
        return None
    return Link(matrix, points[agree], others[agree]) if areas[0] > MIN_SPREAD * areas[1] else None


def _patch_centres(size: Size, warp: Floats, their_size: Size) -> np.ndarray:
    """Return x and y of patches that lie in both photos, spread over the overlap."""
    edge = PATCH_PX // 2 + SEARCH_PX
    rows, columns = (np.arange(edge, side - edge, PATCH_PX) for side in size)
    centres = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2).astype(float)
    centres = centres[margins(moved(warp, centres), their_size) > edge]
    return np.asarray(centres[:: 1 + len(centres) // MAX_PATCHES], np.float32)


def _patch(ours: Texture, theirs: Texture, x: int, y: int) -> tuple[float, ...]:
    """Return a patch's shift, its correlation, and the lower of its two contrasts."""
    half, reach = PATCH_PX // 2, PATCH_PX // 2 + SEARCH_PX
    patch = ours[y - half : y + half + 1, x - half : x + half + 1]
    around = theirs[y - reach : y + reach + 1, x - reach : x + reach + 1]
    contrast = min(cv2.meanStdDev(each)[1].item() for each in (patch, around))
    return *best_shift(patch, around), contrast


def best_shift(patch: Texture, around: Texture) -> tuple[float, float, float]:
    """Return the x and y from the middle at which a patch fits best, and its correlation there."""
    scores = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    height, width = scores.shape
    if not (0 < x < width - 1 and 0 < y < height - 1):
        return 0, 0, 0  # it fits better farther out, or equally anywhere along a line

    def peak(before: float, after: float) -> float:
        return (after - before) / (2 * max(2 * best - before - after, 1e-6))

    across, down = peak(*scores[y, x - 1 : x + 2 : 2]), peak(*scores[y - 1 : y + 2 : 2, x])
    return x + across - (width - 1) / 2, y + down - (height - 1) / 2, best
