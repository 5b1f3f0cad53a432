"""Augmentations that paint new things. Importing them loads neither the generator nor OpenCV."""

import math

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.augmentation import Augmentation
from crackbench.augment.clean_edges import clean_cracks
from crackbench.augment.parameters import by_chance, check_range, log_uniform

LEAST_SIDE_PX = 32  # the generator's
FLOOR_FROM_PX = 4  # from the crack's edge: in a narrower one no floor shows


def generated_cracks(
    photo: Photo,
    mask: Mask,
    rng: np.random.Generator,
    *,
    probability: float = 0.2,
    low: float = 1.2,
    high: float = 40,
) -> tuple[Photo, Mask]:
    """Paint generated cracks, with their exact labels, on the crop.

    Args:
        probability: Of doing so.
        low, high: The range of the main crack's width, in px. It is at most a sixth of the crop.
    """
    from crackbench.generator import paste_cracks

    check_range("generated_cracks", low, high, 1, 64)
    if not _applies("generated_cracks", probability, rng, mask):
        return photo, mask
    made = paste_cracks(rng, photo, width_px=min(log_uniform(rng, low, high), min(mask.shape) / 6))
    return made.photo, mask | made.mask


def debris(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.5
) -> tuple[Photo, Mask]:
    """Fill stretches of a wide crack with the surface's own grain, but for its shaded rim."""
    import cv2

    from crackbench.generator.noise import above, blobs, slope

    if not by_chance("debris", probability, rng) or mask.all():
        return photo, mask
    depth = np.asarray(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3), np.float32)
    if depth.max() < FLOOR_FROM_PX:
        return photo, mask
    shape = mask.shape[0], mask.shape[1]
    shaded_px = rng.uniform(1, 4) + 2 * slope(depth, rng.uniform(0, 2 * math.pi))
    stretches = above(blobs(rng, shape, rng.uniform(10, 50)), rng.uniform(-1.5, 0.3), 0.7)
    filled = above(depth - shaded_px, 0, 2.5) * stretches * mask * rng.uniform(0.6, 1)
    lumps = np.exp(rng.uniform(0, 0.3) * blobs(rng, shape, rng.uniform(3, 10)))
    warmth = 1 + rng.normal(0.03, 0.05) * np.array([1, 0, -1.3])
    elsewhere = np.roll(photo, (rng.uniform(0.15, 0.85, 2) * shape).astype(int), (0, 1))
    at, result = np.nonzero(filled), photo.copy()
    floor = elsewhere[at] * lumps[at][:, None] * warmth * rng.uniform(0.5, 1.1)
    result[at] = (photo[at] + filled[at][:, None] * (floor - photo[at])).clip(0, 255)
    return result, mask


def clutter(
    photo: Photo,
    mask: Mask,
    rng: np.random.Generator,
    *,
    probability: float = 0.25,
    joints: bool = True,
) -> tuple[Photo, Mask]:
    """Add joints, masonry, holes, a shadow, an object or writing. The last two hide cracks.

    Args:
        probability: Of doing so.
        joints: Whether to add dark straight lines and bars.
    """
    from crackbench.generator.overlays.clutter import add_clutter

    if not _applies("clutter", probability, rng, mask):
        return photo, mask
    return add_clutter(rng, photo, mask, joints)


def straight_cracks(
    photo: Photo,
    mask: Mask,
    rng: np.random.Generator,
    *,
    probability: float = 0.14,
    low: float = 1.5,
    high: float = 60,
) -> tuple[Photo, Mask]:
    """Paint a ragged crack that runs nearly straight, and add it to the label.

    Args:
        probability: Of doing so.
        low, high: The range of its width, in px.
    """
    from crackbench.generator.overlays.straight import add_straight_crack

    check_range("straight_cracks", low, high, 1, 64)
    if not _applies("straight_cracks", probability, rng, mask):
        return photo, mask
    cracked, crack = add_straight_crack(rng, photo, log_uniform(rng, low, high))
    return cracked, mask | crack


def fine_cracks(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.1
) -> tuple[Photo, Mask]:
    """Paint a network of faint hairlines, and add it to the label."""
    from crackbench.generator.overlays.fine import add_fine_cracks

    if not _applies("fine_cracks", probability, rng, mask):
        return photo, mask
    cracked, cracks = add_fine_cracks(rng, photo)
    return cracked, mask | cracks


def masonry(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.15
) -> tuple[Photo, Mask]:
    """Turn the surface into brickwork, half the time with a crack that steps along its joints."""
    from crackbench.generator.overlays.masonry import build_wall

    if not _applies("masonry", probability, rng, mask):
        return photo, mask
    return build_wall(rng, photo, mask)


def aggregate(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.15
) -> tuple[Photo, Mask]:
    """Turn the surface into asphalt or exposed stones, with dark gaps that are not cracks."""
    from crackbench.generator.overlays.asphalt import pave

    if not _applies("aggregate", probability, rng, mask):
        return photo, mask
    return pave(rng, photo, mask), mask


def formwork(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.15
) -> tuple[Photo, Mask]:
    """Add the prints of boards or panels: their grain, seams, tie holes and runs of dirt."""
    from crackbench.generator.overlays.formwork import add_formwork

    if not _applies("formwork", probability, rng, mask):
        return photo, mask
    return add_formwork(rng, photo), mask


def wide_gaps(
    photo: Photo,
    mask: Mask,
    rng: np.random.Generator,
    *,
    probability: float = 0.05,
    low: float = 20,
    high: float = 120,
) -> tuple[Photo, Mask]:
    """Paint a very wide crack right across the crop, and add it to the label.

    Args:
        probability: Of doing so.
        low, high: The range of its width, in px.
    """
    from crackbench.generator.overlays.gaps import add_gap

    check_range("wide_gaps", low, high, 8, 256)
    if not _applies("wide_gaps", probability, rng, mask):
        return photo, mask
    cracked, gap = add_gap(rng, photo, log_uniform(rng, low, high))
    return cracked, mask | gap


def lime(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.06
) -> tuple[Photo, Mask]:
    """Fill the crop's cracks with white lime. They stay in the label."""
    from crackbench.generator.overlays.lime import fill_with_lime

    if not (_applies("lime", probability, rng, mask) and mask.any()):
        return photo, mask
    return fill_with_lime(rng, photo, mask)


def joints(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.12
) -> tuple[Photo, Mask]:
    """Add straight joints, which are not cracks."""
    from crackbench.generator.overlays.joints import add_joints

    if not _applies("joints", probability, rng, mask):
        return photo, mask
    return add_joints(rng, photo, mask), mask


def holes(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.1
) -> tuple[Photo, Mask]:
    """Add bugholes and pop-outs, which are not cracks. A crack that crosses one stays in view."""
    from crackbench.generator.canvas import Canvas
    from crackbench.generator.overlays.holes import add_holes

    if not _applies("holes", probability, rng, mask):
        return photo, mask
    add_holes(rng, canvas := Canvas.of(photo, rng.uniform(0, 2 * math.pi)))
    return np.where(mask[..., None], photo, canvas.photo()), mask


def writing(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.08
) -> tuple[Photo, Mask]:
    """Write on the surface by hand. What the ink hides leaves the label."""
    from crackbench.generator.overlays.writing import add_writing

    if not _applies("writing", probability, rng, mask):
        return photo, mask
    return add_writing(rng, photo, mask)


def objects(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.1
) -> tuple[Photo, Mask]:
    """Put cables, rebar or plants before the surface. What they hide leaves the label."""
    from crackbench.generator.overlays.objects import add_cables, add_plants, add_rebar

    if not _applies("objects", probability, rng, mask):
        return photo, mask
    return (add_cables, add_rebar, add_plants)[rng.integers(3)](rng, photo, mask)


def _applies(name: str, probability: float, rng: np.random.Generator, mask: Mask) -> bool:
    return by_chance(name, probability, rng) and min(mask.shape) >= LEAST_SIDE_PX


AUGMENTATIONS = [
    Augmentation("generated_cracks", generated_cracks, description="Paints on generated cracks"),
    Augmentation("clean_cracks", clean_cracks, description="Draws cracks with smooth edges"),
    Augmentation("debris", debris, description="Gives wide cracks a pale floor"),
    Augmentation("clutter", clutter, description="Adds dark things that are not cracks"),
    Augmentation("straight_cracks", straight_cracks, description="Paints on a straight crack"),
    Augmentation("fine_cracks", fine_cracks, description="Paints on faint hairlines"),
    Augmentation("masonry", masonry, description="Turns the surface into brickwork"),
    Augmentation("aggregate", aggregate, description="Turns the surface into asphalt"),
    Augmentation("formwork", formwork, description="Adds the prints of boards or panels"),
    Augmentation("wide_gaps", wide_gaps, description="Paints on a very wide crack"),
    Augmentation("lime", lime, description="Fills cracks with white lime"),
    Augmentation("joints", joints, description="Adds straight joints"),
    Augmentation("holes", holes, description="Adds bugholes and pop-outs"),
    Augmentation("writing", writing, description="Adds handwriting"),
    Augmentation("objects", objects, description="Adds cables, rebar or plants"),
]
