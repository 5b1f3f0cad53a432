import numpy as np
import pytest
from scipy import ndimage

from crackbench.inference.tiling import Tiling


def noise(height, width):
    return np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)


@pytest.mark.parametrize("tiling", [Tiling(128, 32), Tiling(64, 32, 64), Tiling()])
@pytest.mark.parametrize("size", [(1, 1), (37, 101), (128, 129), (225, 417), (33, 2100)])
def test_every_pixel_keeps_its_own_score_at_any_size(tiling, size):
    def red(tile):
        assert all(side % tiling.multiple == 0 and side <= tiling.size for side in tile.shape[:2])
        return tile[..., 0] / np.float32(255)

    photo = noise(*size)
    assert np.abs(tiling.predict(red, photo) - photo[..., 0] / 255).max() < 1e-5


def test_tiles_leave_no_seam_where_a_network_lacks_context():
    def blur(tile):
        return ndimage.uniform_filter(tile[..., 0] / np.float32(255), 15, mode="constant")

    photo = noise(640, 640)
    assert np.abs(Tiling(256, 64).predict(blur, photo) - blur(photo)).max() < 1e-3
