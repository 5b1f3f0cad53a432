"""Photos made from Benz and Rodehorst's grey profiles across real cracks of known width."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

SIDE_PX = 160
FADE_PX = (9, 14)  # from the crack: a profile's far ends would be drawn out into stripes
NOISE_GREY = 2
OFF_MIDDLE_PX = 4  # a crack lies this near its profile's middle


@dataclass(frozen=True)
class Profile:
    """The grey levels across a crack, a px apart, with its reference width."""

    site: str
    width_px: float
    grey: np.ndarray

    @property
    def places(self) -> np.ndarray:
        """Each level's distance from the profile's middle, in px."""
        return np.arange(len(self.grey)) - (len(self.grey) - 1) / 2


def read_profiles(folder: Path) -> list[Profile]:
    """Return the profiles of all sites."""
    profiles = []
    for path in sorted(folder.glob("*/*.csv")):
        names, values, _, grey = (line.split(",") for line in path.read_text().splitlines())
        width_px = dict(zip(map(str.strip, names), values, strict=True))["width_px"]
        profiles.append(Profile(path.parent.name, float(width_px), np.array(grey, float)))
    return profiles


def _across_path(rng: np.random.Generator, side: int) -> np.ndarray:
    """Return each pixel's signed distance from a wavy path through the photo."""
    y, x = np.indices((side, side)) - side / 2
    angle, phase = rng.uniform(0, 2 * np.pi, 2)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    waves = ((rng.uniform(4, 9), rng.uniform(14, 24)), (rng.uniform(0.5, 1.5), rng.uniform(5, 8)))
    path = sum(height * np.sin(along / pitch + phase) for height, pitch in waves)
    slope = sum(height / pitch * np.cos(along / pitch + phase) for height, pitch in waves)
    return (across - path) / np.hypot(1, slope)


def sweep(profile: Profile, seed: int, blur_px: float = 0, side: int = SIDE_PX) -> np.ndarray:
    """Return a photo of the profile drawn along a wavy path, in any direction, with noise."""
    rng = np.random.default_rng(seed)
    across = _across_path(rng, side)
    kept, median = np.interp(np.abs(across), FADE_PX, (1, 0)), np.median(profile.grey)
    grey = median + kept * (np.interp(across, profile.places, profile.grey) - median)
    grey = ndimage.gaussian_filter(grey, blur_px) + rng.normal(0, NOISE_GREY, grey.shape)
    return np.repeat(grey.round().clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


def swept_mask(profile: Profile, seed: int, width_px: float, side: int = SIDE_PX) -> np.ndarray:
    """Return a mask of the given width along the crack in the photo that has the same seed."""
    smooth = ndimage.gaussian_filter1d(profile.grey, max(1, profile.width_px / 3))
    middle = profile.places[np.where(np.abs(profile.places) <= OFF_MIDDLE_PX, smooth, 255).argmin()]
    return np.abs(_across_path(np.random.default_rng(seed), side) - middle) <= width_px / 2
