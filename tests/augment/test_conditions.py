import io

import numpy as np
import pytest
from crack_sets import crack, photo
from PIL import Image
from scipy import ndimage

from crackbench.augment.conditions import CONDITIONS

APPLY = {each.name: each.apply for each in CONDITIONS}
FLAT, EMPTY = np.full((128, 128, 3), 200, np.uint8), np.zeros((128, 128), bool)


def changed(name, pixels=FLAT, mask=EMPTY):
    return APPLY[name](pixels, mask, np.random.default_rng(0))


def test_blur_and_jpeg_agree_with_other_libraries():
    blurred = ndimage.gaussian_filter(photo(0).astype(float), (2, 2, 0), mode="mirror")
    assert np.abs(changed("blur", photo(0), crack(0))[0] - blurred).max() < 1.5
    Image.fromarray(photo(0)).save(file := io.BytesIO(), "JPEG", quality=15)
    saved = np.asarray(Image.open(file), float)
    assert np.abs(changed("jpeg", photo(0), crack(0))[0] - saved).mean() < 1


def test_noise_darkness_and_shadow_have_their_stated_strengths():
    assert changed("noise")[0].std() == pytest.approx(15, rel=0.02)
    assert (changed("darkness")[0] == 50).all()
    shaded = changed("shadow")[0]
    assert 0.25 < (shaded == 80).mean() < 0.75 and 0.25 < (shaded == 200).mean() < 0.75


def test_scale_halves_a_crack_in_the_photo_and_in_its_label():
    mask = EMPTY.copy()
    mask[60:68] = True
    pixels, label = changed("scale", FLAT * ~mask[..., None], mask)
    widths = np.bincount(ndimage.label(label[:, 0])[0])[1:]  # the frame may cut a mirror image
    assert widths.max() == 4 and np.array_equal(pixels[..., 0] < 100, label)
