"""Cast shadows, which hide cracks and are mistaken for them."""

import numpy as np
from numpy.typing import NDArray

import crackbench

PENUMBRA_PX = (1.5, 12.0)  # the soft edge grows with the distance to what casts the shadow
STRIP_PX = (3.0, 40.0)  # from a cable to a post
SKY_TINT = np.array([1.0, 0.97, 0.9])  # shade is lit by the sky, so it loses least blue


def shadows(
    photo: NDArray[np.uint8],
    mask: NDArray[np.bool_],
    rng: np.random.Generator,
    *,
    probability: float = 0.5,
    strength: float = 0.6,
    strips: float = 0.5,
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Cast one shadow across the photo. The mask stays as it is.

    Args:
        probability: The share of crops that get a shadow.
        strength: The most of the brightness that a shadow takes; the least is a third of that.
        strips: The share of shadows that are narrow strips. The rest cover one side of the crop.
    """
    for name, value in dict(probability=probability, strength=strength, strips=strips).items():
        if not (isinstance(value, int | float) and 0 <= value <= 1):
            raise crackbench.CrackbenchError(
                f"The augmentation shadows has {name}={value!r}. Set it to a number from 0 to 1."
            )
    if rng.random() >= probability:
        return photo, mask

    depth_px = _depth_behind_edge(mask.shape, rng)
    if rng.random() < strips:
        width_px = np.exp(rng.uniform(*np.log(STRIP_PX)))  # narrow ones look most like cracks
        depth_px = width_px / 2 - np.abs(depth_px)
    shade = np.clip(depth_px / rng.uniform(*PENUMBRA_PX) + 0.5, 0, 1)
    light = 1 - shade[..., None] * SKY_TINT * rng.uniform(strength / 3, strength)
    return np.rint(photo * light).astype(np.uint8), mask


def _depth_behind_edge(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float64]:
    """Return how far each pixel lies behind a gently bent edge through the crop, in px."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    y, x = rows - rng.uniform(0.2, 0.8) * shape[0], columns - rng.uniform(0.2, 0.8) * shape[1]
    angle = rng.uniform(0, 2 * np.pi)
    across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    depth: NDArray[np.float64] = across + rng.uniform(-0.3, 0.3) * along**2 / max(shape)
    return depth


@crackbench.hookimpl
def crackbench_augmentations() -> list[crackbench.Augmentation]:
    """Offer the augmentation to crackbench."""
    description = "Casts the shadow of a wall, a post or a cable"
    return [crackbench.Augmentation("shadows", shadows, description=description)]
