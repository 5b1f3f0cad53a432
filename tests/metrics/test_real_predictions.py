"""SCSegamba's published predictions for the TUT set."""

import numpy as np
import pytest
from known_shapes import DEGRADED
from measuring import BY_NAME, pair_of
from PIL import Image

from crackbench.geometry import CrackMask
from crackbench.metrics.pair import Pair
from crackbench.scoring.measuring import score_pairs


@pytest.fixture(scope="module")
def images(real_data):
    def read(path):
        return np.asarray(Image.open(path).convert("L"))

    paths = sorted(real_data("tut-predictions").glob("*_lab.png"))
    return [
        (read(path.with_name(path.name.replace("_lab.", "_pre."))), CrackMask(read(path) > 127))
        for path in paths
    ]


def figures(images, make_pair, *names):
    readers = [lambda image=image: make_pair(*image) for image in images]
    return score_pairs(readers, [BY_NAME[name] for name in names]).metrics


def test_the_published_figures_come_out_to_four_places(images):
    def at_half(grey, label):
        return Pair(CrackMask(grey > 127), label, scores=grey / np.float32(255))

    published = dict(best_f1=0.8390, f1=0.6031, ods=0.8204, ois=0.8255, miou=0.8479)
    assert figures(images, at_half, *published) == pytest.approx(published, abs=5e-5)


def test_crack_error_is_near_32_3_whichever_way_up(images):
    upright = figures(images, lambda grey, label: Pair(CrackMask(grey), label), "crack_error")
    turned = figures(
        images, lambda grey, label: pair_of(np.rot90(grey), np.rot90(label.mask)), "crack_error"
    )
    assert upright["crack_error"] == pytest.approx(32.3, abs=1.5)
    assert turned == pytest.approx(upright, abs=0.3)


@pytest.mark.parametrize(
    ("way", "expected", "slack"),
    [
        ("same", 0, 0),
        ("shifted 1 px", 0.4, 0.5),
        ("false blobs", 13, 2),
        ("dilated 1 px", 22, 2),
        ("half dropped", 41, 2),
        ("10 px fragment", 97, 2),
        ("all crack", 100, 1),
        ("empty", 100, 0),
    ],
)
def test_spoiled_labels_keep_their_reference_scores(images, way, expected, slack):
    def spoiled(_, label):
        return Pair(CrackMask(DEGRADED[way](label.mask)), label)

    error = figures(images[::3], spoiled, "crack_error")["crack_error"]
    assert error == pytest.approx(expected, abs=slack)
