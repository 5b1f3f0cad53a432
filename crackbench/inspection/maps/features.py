"""What a photo is recognised by: SIFT keypoints and a small copy."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats, Photo
from crackbench.inspection.calibration import Size
from crackbench.inspection.maps.planes import moved, resizing
from crackbench.io.photo_files import PhotoFile

SMALL_PX = 1400  # the longer side of the copy
ROUGH_PX = 160  # and of a far smaller one
SEARCHED_PX, SEARCHED_SHARE = 640, 0.5  # keypoints are sought at that size, or this share if more
KEYPOINTS = (400, 3000)  # the fewest and the most,
PX_PER_KEYPOINT = 300  # and between them one for so many px
SURROUND_PX = 25  # over which brightness and contrast are evened out
BLUR_PX, BLUR_SAMPLES = 96, 6  # the side of a sample, and how many there are each way
NOISE = 0.01  # of the brightness: a surface with less contrast is not enhanced further

Texture = NDArray[np.float32]


@dataclass(frozen=True)
class Features:
    """A photo's keypoints, in its own px, with their descriptors.

    Attributes:
        jpeg: Its small copy.
        rough: The texture of a far smaller one.
        blur: Its coarse detail over its fine detail, at full size.
    """

    size: Size
    points: Floats
    descriptors: NDArray[np.uint8]
    jpeg: bytes
    rough: Texture
    blur: float

    def small(self) -> Photo:
        """Return the small copy."""
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR))

    def texture(self, zoom: float) -> Texture:
        """Return its :func:`texture` with this many px for each of the photo's."""
        return texture(_resized(self.small(), _fitted(self.size, max(self.size) * zoom)))


def describe(file: PhotoFile) -> Features:
    """Return a photo's features."""
    longer = max(file.size)
    small = file.reduced(_fitted(file.size, min(longer, SMALL_PX)))
    # SIFT doubles what it is given, so the copy may be smaller than the photo and lose little.
    size = _fitted(
        file.size, int(np.clip(longer * SEARCHED_SHARE, min(longer, SEARCHED_PX), SMALL_PX))
    )
    levels = cv2.convertScaleAbs(texture(_resized(small, size)).clip(-3, 3), None, 42, 128)
    wanted = int(np.clip(levels.size // PX_PER_KEYPOINT, *KEYPOINTS))
    found, descriptors = cv2.SIFT.create(wanted).detectAndCompute(levels, None)
    points = np.reshape([each.pt for each in found], (-1, 2))
    return Features(
        file.size,
        moved(resizing(size, file.size), points),
        np.reshape(descriptors if found else [], (-1, 128)).astype(np.uint8),
        cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes(),
        texture(_resized(small, _fitted(file.size, ROUGH_PX))),
        _blur(file),
    )


def texture(photo: Photo) -> Texture:
    """Return a photo's detail at an even contrast, which other light changes little.

    The grain of plain concrete then counts as much as a joint or a bolt, which may repeat.
    """
    levels = np.log(np.float32(8) + photo[..., 1])
    detail = levels - _surround(levels)
    return np.asarray(detail / np.sqrt(_surround(detail**2) + NOISE**2))


def _fitted(size: Size, longer_px: float) -> Size:
    height, width = (max(1, round(side * longer_px / max(size))) for side in size)
    return height, width


def _resized(photo: Photo, size: Size) -> Photo:
    return np.asarray(cv2.resize(photo, size[::-1], interpolation=cv2.INTER_AREA), np.uint8)


def _blur(file: PhotoFile) -> float:
    def spans(side: int) -> list[slice]:
        starts = np.linspace(0, max(0, side - BLUR_PX), BLUR_SAMPLES).astype(int).tolist()
        return [slice(start, min(side, start + BLUR_PX)) for start in starts]

    ratios = []
    for box in product(spans(file.size[0]), spans(file.size[1])):
        levels = file.read(box).photo[..., 1].astype(np.float32)
        fine, middle, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (0.7, 2, 6))
        ratios.append(((middle - coarse).std() + 0.1) / ((fine - middle).std() + 0.1))
    return float(np.median(ratios))


def _surround(levels: Texture) -> Texture:
    box = SURROUND_PX, SURROUND_PX
    return np.asarray(cv2.blur(cv2.blur(levels, box), box))
