import numpy as np
import pytest
from scipy import ndimage

from crackbench import CrackMask
from crackbench.generator import painted
from crackbench.generator.painted import AUGMENTATIONS, clutter, debris, generated_cracks


def wall(width_px):
    mask = np.zeros((128, 128), bool)
    mask[50 : 50 + width_px] = True
    return np.where(mask[..., None], 30, [170, 170, 160]).astype(np.uint8), mask


@pytest.mark.parametrize("record", AUGMENTATIONS, ids=lambda record: record.name)
@pytest.mark.parametrize("shape", [(64, 64), (37, 91), (1, 1)])
@pytest.mark.parametrize("share", [0, 0.97, 1])
def test_any_crop_keeps_its_form_and_its_inputs_and_the_seed_decides(record, shape, share):
    source = np.random.default_rng(0)
    photo, mask = source.integers(0, 256, (*shape, 3), np.uint8), source.random(shape) < share
    photo.flags.writeable = mask.flags.writeable = False
    for seed in range(12):
        one, again = (
            record.apply(photo, mask, np.random.default_rng(seed), probability=1) for _ in "12"
        )
        assert (one[0].shape, one[0].dtype, one[1].dtype) == (photo.shape, np.uint8, bool)
        assert all(map(np.array_equal, one, again))


def test_generated_cracks_are_dark_and_join_the_label():
    photo, mask = wall(4)
    rng = np.random.default_rng(0)
    made, label = generated_cracks(photo, mask, rng, probability=1, low=4, high=4)
    assert label[mask].all() and made[label & ~mask].mean() < 0.7 * made[~label].mean()


def test_debris_pales_the_floor_of_a_wide_crack_and_nothing_else():
    photo, mask = wall(24)
    made = [debris(photo, mask, np.random.default_rng(s), probability=1)[0] for s in range(8)]
    assert all(np.array_equal(each[~mask], photo[~mask]) for each in made)
    assert np.mean([each[ndimage.binary_erosion(mask, iterations=6)] for each in made]) > 50
    assert all(30 in (each[50].max(), each[73].max()) for each in made)  # the wall in shade
    narrow = wall(5)
    assert debris(*narrow, np.random.default_rng(0), probability=1)[0] is narrow[0]


def test_clutter_is_never_labelled_and_what_it_hides_leaves_the_label():
    photo, mask = wall(6)
    made = [clutter(photo, mask, np.random.default_rng(s), probability=1) for s in range(40)]
    assert not any((label & ~mask).any() for _, label in made)
    assert 2 <= sum(label.sum() < mask.sum() for _, label in made) <= 20
    assert sum(not np.array_equal(each, photo) for each, _ in made) >= 36
    assert all(np.median(each[label]) < 60 for each, label in made if label.any())


@pytest.mark.parametrize("name", ["straight_cracks", "fine_cracks", "masonry"])
def test_a_painted_crack_is_labelled_where_it_is_darker_than_beside_it(name):
    ratios = []
    for seed in range(30):
        made, label = getattr(painted, name)(*wall(0), np.random.default_rng(seed), probability=1)
        if label.any():
            beside = ndimage.binary_dilation(label, iterations=4) & ~label
            ratios.append(made[label].mean() / made[beside].mean())
    assert len(ratios) >= 8 and max(ratios) < 0.97 and np.median(ratios) < 0.9


@pytest.mark.parametrize("name", ["aggregate", "formwork", "masonry"])
def test_a_crack_shows_through_another_surface_and_keeps_its_label(name):
    photo, mask = wall(4)
    for seed in range(10):
        made, label = getattr(painted, name)(
            photo, mask, np.random.default_rng(seed), probability=1
        )
        assert label[mask].all() and made[mask].mean() < 0.5 * made[~label].mean()
        assert made[~label].std(axis=0).min() > 0.5


@pytest.mark.parametrize("name", ["joints", "holes", "writing", "objects"])
def test_what_is_no_crack_shows_and_never_joins_the_label(name):
    photo, mask = wall(6)
    add = getattr(painted, name)
    made = [add(photo, mask, np.random.default_rng(seed), probability=1) for seed in range(30)]
    assert not any((label & ~mask).any() for _, label in made)
    assert sum(np.abs(each - photo.astype(int)).max() > 20 for each, _ in made) >= 24


def test_a_crack_full_of_lime_is_paler_than_the_surface_and_keeps_its_label():
    photo, mask = wall(6)
    made = [painted.lime(photo, mask, np.random.default_rng(s), probability=1) for s in range(20)]
    assert all(label[mask].all() for _, label in made)
    assert (
        np.median([np.median(each[mask]) / np.median(each[~label]) for each, label in made]) > 1.3
    )


def test_a_wide_gap_has_the_width_that_was_asked_for():
    photo, mask = np.full((256, 256, 3), 170, np.uint8), np.zeros((256, 256), bool)
    widths = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        made, label = painted.wide_gaps(photo, mask, rng, probability=1, low=60, high=60)
        assert made[label].mean() < 0.8 * made[~label].mean()
        widths.append(np.median(CrackMask(label).widths))
    assert np.median(widths) == pytest.approx(60, rel=0.15)
