"""A stretch of crack in two photos, each straightened into a strip along its centreline.

A crack that opens moves its two sides apart, so each side is laid on the other photo by itself.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from crackbench.arrays import Floats, Photo
from crackbench.inspection.calibration import Size, frame
from crackbench.inspection.corrections.polylines import box_round
from crackbench.inspection.maps import Link, best_shift
from crackbench.inspection.maps.features import Texture, texture
from crackbench.inspection.maps.planes import margins, moved, shifting, zoom_at
from crackbench.inspection.tracing.trace import unit
from crackbench.io.photo_files import PhotoFile, Pixels

PATCH_PX = 16  # half the side of the surface that is matched
SEARCH_PX, SEARCH_SHARE = 8, 0.012  # how far: px, or else a share of the photo's longer side
MIN_LIKENESS = 0.45  # a patch's correlation
BESIDE_PX = 24  # of surface that a strip holds on each side of the crack
EDGE_PX = 4  # of which this much must lie in both photos
STEPS = 2  # samples across a px


@dataclass(frozen=True)
class Strips:
    """The levels across a stretch, with a row for each of its points.

    Attributes:
        here: In the photo in which the crack was traced.
        there: In the other one.
        sides: The same, once for each side whose surface was recognised, placed by that side.
        places: Where its points lie in the other photo.
        opening: How far its sides have moved apart at each point, if both were recognised.
        pixel: The size of the coarser photo's px.
    """

    here: Texture
    there: Texture
    sides: dict[int, Texture]
    places: Floats
    opening: Floats | None
    width_px: float
    pixel: float


def cut_strips(
    here: PhotoFile, there: PhotoFile, link: Link, points: Floats, normals: Floats, width_px: float
) -> Strips | None:
    """Return a stretch's strips, unless nothing of it can be recognised in the other photo."""
    near = _cut(here, there, link, points, normals, width_px, 1)
    if near and near.opening is not None and near.opening.mean() > near.pixel:
        # The link spreads some of an opening over the surface, in proportion to the distance.
        far = _cut(here, there, link, points, normals, width_px, 2)
        if far and far.opening is not None:
            return replace(near, opening=2 * near.opening - far.opening)
    return near


def _cut(
    here: PhotoFile,
    there: PhotoFile,
    link: Link,
    points: Floats,
    normals: Floats,
    width_px: float,
    distance: int,
) -> Strips | None:
    middle = points[len(points) // 2]
    matrix = link.near(middle)
    zoom = float(zoom_at(matrix, middle[None])[0])
    pixel = max(1, 1 / zoom)
    half, search = round(PATCH_PX * pixel), round(max(SEARCH_PX, SEARCH_SHARE * max(here.size)))
    reach = width_px / 2 + BESIDE_PX * pixel
    aside = distance * (width_px / 2 + 1.5 * half) * unit(normals.sum(axis=0))
    box = box_round(points, search + max(reach, np.abs(aside).max() + half), here.size)
    origin, (ours, valid) = (box[1].start, box[0].start), here.read(box)
    theirs, also_valid = laid(there, matrix @ shifting(*origin), valid.shape)
    if pixel > 1:
        ours = np.asarray(cv2.GaussianBlur(ours, (0, 0), _blur_for(pixel)))
    points, middle, valid = points - origin, middle - origin, valid & also_valid
    grains = [_grain(each, pixel) for each in (ours, theirs)]

    def shift_at(place: Floats) -> Floats | None:
        x, y = np.rint(place).astype(int).tolist()
        far = min(
            search, x - half, y - half, valid.shape[1] - 1 - x - half, len(valid) - 1 - y - half
        )
        if far < 2:
            return None
        own, around = (np.s_[y - r : y + r + 1, x - r : x + r + 1] for r in (half, half + far))
        *shift, likeness = best_shift(grains[0][own], grains[1][around])
        return np.array(shift) if likeness >= MIN_LIKENESS and valid[own].all() else None

    sides = {way: s for way in (-1, 1) if (s := shift_at(middle + way * aside)) is not None}
    shift = np.mean(list(sides.values()), axis=0) if sides else shift_at(middle)
    if shift is None:
        return None
    across = np.arange(-round(reach * STEPS), round(reach * STEPS) + 1) / STEPS
    grid = points[:, None] + normals[:, None] * across[:, None]
    edges = grid[:, np.abs(across) <= width_px / 2 + EDGE_PX * pixel][:, [0, -1]]
    corners = np.rint(np.vstack([edges, edges + shift]).reshape(-1, 2))
    if margins(corners, valid.shape).min() < 0 or not valid[*corners.astype(int).T[::-1]].all():
        return None
    our_levels, their_levels = (each[..., 1].astype(np.float32) for each in (ours, theirs))
    return Strips(
        here=_sampled(our_levels, grid),
        there=_sampled(their_levels, grid + shift),
        sides={way: _sampled(their_levels, grid + own) for way, own in sides.items()},
        places=moved(matrix, points + origin + shift),
        opening=normals @ (sides[-1] - sides[1]) if len(sides) == 2 else None,
        width_px=width_px,
        pixel=pixel,
    )


def laid(file: PhotoFile, matrix: Floats, size: Size) -> Pixels:
    """Return a window of one photo as another shows it, and where that has data."""
    corners = moved(matrix, frame(size))
    rows, columns = box = box_round(corners, 2, file.size)
    photo, valid = file.read(box)
    if (zoom := float(zoom_at(matrix, frame(size)).mean())) > 1:
        photo = np.asarray(cv2.GaussianBlur(photo, (0, 0), _blur_for(zoom)))
    warp = shifting(-columns.start, -rows.start) @ matrix
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    shown = cv2.warpPerspective(photo, warp, size[::-1], None, flags, cv2.BORDER_REPLICATE)
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    valid = cv2.warpPerspective(valid.astype(np.uint8), warp, size[::-1], None, flags) > 0
    return Pixels(np.asarray(shown), valid)


def _grain(photo: Photo, pixel: float) -> Texture:
    """Return the surface's texture, in which no crack or pore outweighs the rest."""
    return np.asarray(cv2.GaussianBlur(texture(photo).clip(-2, 2), (0, 0), pixel), np.float32)


def _blur_for(zoom: float) -> float:
    """Return the σ that makes a photo as soft as one whose px are so many times larger."""
    return 0.01 + 0.6 * float(np.sqrt(zoom**2 - 1))


def _sampled(levels: Texture, places: Floats) -> Texture:
    fixed = places.astype(np.float32)
    return np.asarray(cv2.remap(levels, fixed, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))
