import numpy as np
import pytest

from crackbench import CrackbenchError
from crackbench.plugins.pipeline import Pipeline


def apply(augmentations):
    photo, mask = np.full((8, 8, 3), 10, np.uint8), np.eye(8, dtype=bool)
    return Pipeline(augmentations)(photo, mask, np.random.default_rng(0))


@pytest.fixture
def arithmetic(offer):
    offer(
        "fake-sums",
        "augmentations",
        "[Augmentation('add', lambda p, m, rng, amount=1: (p + amount, m)),"
        " Augmentation('double', lambda p, m, rng: (p * 2, m))]",
    )


def test_augmentations_run_in_the_order_of_the_config_and_none_skips_one(arithmetic):
    assert (apply({"add": {"amount": 3}, "double": {}})[0] == 26).all()
    assert (apply({"double": {}, "add": {"amount": 3}})[0] == 23).all()
    assert (apply({"double": None, "add": {}})[0] == 11).all()


@pytest.mark.parametrize(
    ("augmentations", "mend"),
    [
        ({"duble": {}}, "Did you mean double"),
        ({"add": {"amont": 1}}, "Did you mean amount"),
        ({"add": True}, "as dict"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_crop(augmentations, mend, arithmetic):
    with pytest.raises(CrackbenchError, match=mend):
        Pipeline(augmentations)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("None", "a photo and a mask"),
        ("p", "a photo and a mask"),
        ("(p / 255, m)", "photo is float64"),
        ("(p[:4], m[:4])", r"photo is uint8 \(4, 8, 3\)"),
        ("(p, m.astype('uint8'))", "mask is uint8"),
    ],
)
def test_an_augmentation_that_fails_is_named_with_its_package(result, cause, offer):
    offer("fake-broken", "augmentations", f"[Augmentation('odd', lambda p, m, rng: {result})]")
    with pytest.raises(CrackbenchError, match=rf"odd \(from fake-broken\).*{cause}"):
        apply({"odd": {}})
