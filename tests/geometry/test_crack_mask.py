import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from known_shapes import winding_crack
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize

from crackbench.errors import CrackbenchError
from crackbench.geometry import CrackMask

# Widths on both sides of a packed word's 64 pixels, and images of one row or column.
SHAPES = [(40, 63), (40, 64), (37, 65), (50, 200), (1, 70), (70, 1), (2, 2)]


def random_masks(shape, count=24):
    rng = np.random.default_rng(shape)
    for index in range(count):
        field = ndimage.gaussian_filter(rng.normal(size=shape), index % 6)
        yield field > np.quantile(field, rng.uniform(0.05, 0.9))
    yield np.ones(shape, bool)
    yield np.zeros(shape, bool)


def pieces(mask):
    return ndimage.label(mask, np.ones((3, 3)))[1]


@pytest.mark.parametrize("shape", SHAPES)
def test_thinning_equals_scikit_images_lee(shape):
    for mask in random_masks(shape):
        expected = np.argwhere(skeletonize(mask, method="lee"))
        np.testing.assert_array_equal(CrackMask(mask).unpruned.points, expected)


def test_thinning_equals_scikit_images_lee_on_real_labels(real_data):
    for path in sorted((real_data("deepcrack") / "test_lab").iterdir())[::8]:
        mask = np.asarray(Image.open(path).convert("L")) > 127
        expected = np.argwhere(skeletonize(mask, method="lee"))
        np.testing.assert_array_equal(CrackMask(mask).unpruned.points, expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_radii_equal_scipys_distance_transform(shape):
    for mask in random_masks(shape):
        crack = CrackMask(mask)
        distances = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
        np.testing.assert_allclose(crack.centreline.graph.radii, distances[crack.skeleton])


@pytest.mark.parametrize("distance", [0, 1, 2.5, 3, 4, 70, 1000])
def test_within_equals_scipys_distance_transform(distance):
    mask = np.zeros((90, 128), bool)
    mask[[0, 30, 50, 89], [0, 63, 127, 64]] = True
    near = CrackMask(mask).within(distance).holds(np.argwhere(np.ones_like(mask)))
    expected = ndimage.distance_transform_edt(~mask) <= distance
    np.testing.assert_array_equal(near.reshape(mask.shape), expected)


def test_the_nearest_point_is_the_first_in_reading_order_among_equals():
    cracks = [CrackMask(mask) for mask in random_masks((50, 200), 12) if mask.any()]
    for own, other in zip(cracks, reversed(cracks), strict=True):
        expected = cdist(other.points, own.points, "sqeuclidean").argmin(axis=1)
        np.testing.assert_array_equal(own.nearest_points(other), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_any_mask_keeps_its_pieces_and_has_positive_finite_sizes(shape):
    for mask in random_masks(shape):
        crack = CrackMask(mask)
        assert pieces(crack.skeleton) == pieces(mask)
        assert not (crack.skeleton & ~mask).any()
        sizes = np.r_[crack.widths, crack.centreline.lengths, [tip.radius for tip in crack.tips]]
        assert ((sizes > 0) & np.isfinite(sizes)).all()
        assert (crack.length > 0) == mask.any()


@pytest.mark.parametrize("shape", SHAPES)
def test_branches_pass_along_every_link_once(shape):
    for mask in random_masks(shape):
        graph = CrackMask(mask).centreline.graph
        links = [sorted(link) for path in graph.branches() for link in pairwise(path)]
        links = np.array(links, int).reshape(-1, 2)
        assert len(np.unique(links, axis=0)) == len(links)
        assert (np.abs(np.diff(graph.points[links], axis=1)).max(axis=2) == 1).all()
        degrees = np.bincount(links.ravel(), minlength=len(graph.points))
        np.testing.assert_array_equal(degrees, graph.degrees)


@pytest.mark.parametrize(("stub", "branches"), [(3, 1), (25, 3)])
def test_a_spur_is_pruned_and_a_branch_is_kept(stub, branches):
    mask = np.zeros((60, 100), bool)
    mask[10:17, 10:90] = mask[17 : 17 + stub, 50] = True
    crack = CrackMask(mask)
    assert len(crack.unpruned.branches()) == 3
    assert len(crack.centreline.graph.branches()) == branches


def test_a_speck_is_one_px_long_and_wide_and_has_no_tip():
    crack = CrackMask(np.pad([[True]], 10))
    assert (crack.length, crack.widths.tolist(), crack.tips) == (1, [1], ())


def test_an_empty_mask_has_nothing():
    crack = CrackMask(np.zeros((8, 8), bool))
    assert (crack.length, crack.tips, crack.points.shape) == (0, (), (0, 2))
    assert crack.centreline.graph.branches() == []


def test_arrays_are_read_only_and_the_mask_is_a_copy():
    mask = winding_crack(0)
    crack = CrackMask(mask)
    mask[:] = False
    assert crack.mask.any()
    for array in (crack.mask, crack.skeleton, crack.points, crack.widths):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_any_memory_layout_and_type_gives_the_same_geometry():
    mask = winding_crack(1)
    one_bit = np.asarray(Image.fromarray(mask))
    for form in (np.asfortranarray(mask), mask * np.uint8(255), mask.astype(float), one_bit):
        np.testing.assert_array_equal(CrackMask(form).widths, CrackMask(mask).widths)


@pytest.mark.parametrize("shape", [(5,), (4, 4, 3), (0, 4)])
def test_an_array_that_is_no_image_is_refused(shape):
    with pytest.raises(CrackbenchError, match="shape"):
        CrackMask(np.zeros(shape))


def test_loops_compile_where_no_cache_can_be_written(tmp_path, monkeypatch):
    # A file stands where each cache folder would go, which stops even the superuser.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.setenv(variable, str(blocked))
    script = tmp_path / "loop.py"
    script.write_text(
        "from crackbench.geometry.compiled import compiled\n"
        "@compiled\n"
        "def double(x): return 2 * x\n"
        "print(double(21), len(double.signatures))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True).split() == ["42", "1"]
