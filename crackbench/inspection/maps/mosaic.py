"""A map as one picture. It is only for looking at: nothing is measured in it."""

from collections.abc import Callable

import cv2
import numpy as np

from crackbench.arrays import Floats, Photo
from crackbench.inspection.calibration import Size, frame
from crackbench.inspection.corrections.polylines import box_round
from crackbench.inspection.maps.layout import Layout
from crackbench.inspection.maps.planes import moved, resizing, shifting, zoom_at
from crackbench.io.photo_files import PhotoFile, Pixels
from crackbench.io.windows import Box

CELL_PX = 8  # of the picture, for each of which one photo is chosen
FILL = 255


class Mosaic(PhotoFile):
    """Draws any part of a map from the photos that show it best.

    Args:
        layout: The map.
        opened: Returns one of its photos, by index.
        small: Returns a small copy of one, which is quicker to get.
    """

    def __init__(
        self, layout: Layout, opened: Callable[[int], PhotoFile], small: Callable[[int], Photo]
    ) -> None:
        self.size, self._layout, self._opened, self._small = layout.size, layout, opened, small

    def read(self, box: Box) -> Pixels:
        """Return a window, from the photos themselves."""
        size = box[0].stop - box[0].start, box[1].stop - box[1].start
        photo, valid = self._drawn(shifting(box[1].start, box[0].start), size, self._from_file)
        return Pixels(photo, valid)

    def reduced(self, size: Size) -> Photo:
        """Return all of it, from the small copies."""
        return self._drawn(resizing(size, self.size), size, self._from_copy)[0]

    def _drawn(
        self, to_map: Floats, size: Size, source: Callable[[int, Floats], tuple[Photo, Floats]]
    ) -> tuple[Photo, np.ndarray]:
        picture, layout = np.full((*size, 3), FILL, np.uint8), self._layout
        rows, columns = (np.arange(0, side, CELL_PX) + (CELL_PX - 1) / 2 for side in size)
        cells = np.stack(np.meshgrid(columns, rows), axis=-1)
        strips = np.array_split(cells, 1 + len(columns) // 32, axis=1)  # each meets few photos
        owners = np.hstack(
            [layout.owners(moved(to_map, s.reshape(-1, 2))).reshape(len(rows), -1) for s in strips]
        )
        each_px = owners.repeat(CELL_PX, axis=0).repeat(CELL_PX, axis=1)[: size[0], : size[1]]
        for index in np.unique(owners[owners >= 0]).tolist():
            own = np.argwhere(owners == index) * CELL_PX
            (top, left), (bottom, right) = own.min(axis=0), own.max(axis=0) + CELL_PX
            part, is_own = picture[top:bottom, left:right], each_px[top:bottom, left:right] == index
            to_photo = np.linalg.solve(layout.matrices[index], to_map @ shifting(left, top))
            pixels, to_pixels = source(index, moved(to_photo, frame(is_own.shape)))
            warp = to_pixels @ to_photo
            if (zoom := zoom_at(warp, frame(is_own.shape)).min()) > 1:
                small = [max(1, round(side / zoom)) for side in pixels.shape[:2]]
                warp = resizing(pixels.shape[:2], (small[0], small[1])) @ warp
                pixels = np.asarray(cv2.resize(pixels, small[::-1], interpolation=cv2.INTER_AREA))
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            laid = cv2.warpPerspective(
                pixels, warp, is_own.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
            )
            part[is_own] = laid[is_own]
        return picture, each_px >= 0

    def _from_file(self, index: int, corners: Floats) -> tuple[Photo, Floats]:
        rows, columns = box = box_round(corners, 2, (file := self._opened(index)).size)
        return file.read(box).photo, shifting(-columns.start, -rows.start)

    def _from_copy(self, index: int, _: Floats) -> tuple[Photo, Floats]:
        small = self._small(index)
        return small, resizing(self._layout.members[index].size, small.shape[:2])
