import numpy as np
import pytest
from scipy import ndimage

from crackbench.inference.tiling import Tiling


def knows_up_to_30_px(tile):
    dark = tile[..., 0] < 128
    return np.float32(dark & ~ndimage.binary_opening(dark, np.ones((31, 1)), border_value=0))


@pytest.mark.parametrize("width_px", [10, 28, 60, 112, 320])
def test_a_crack_of_any_width_is_found_whole_and_no_wider(width_px):
    photo = np.full((1603, 1541, 3), 200, np.uint8)
    photo[641 : 641 + width_px] = 40
    found = Tiling(2048, close_ups=True).predict(knows_up_to_30_px, photo) > 0.5
    assert np.abs(found.sum(axis=0) - width_px).max() <= (0 if width_px < 30 else 0.04 * width_px)
    assert (Tiling(2048).predict(knows_up_to_30_px, photo) > 0.5).any() == (width_px < 30)
