from pathlib import Path

import numpy as np
import pytest
from known_shapes import winding_crack
from scored_files import save
from surveyed_files import stroke

from crackbench import CrackbenchError
from crackbench.inspection.calibration import Scale
from crackbench.inspection.sizes import measure_cracks
from crackbench.inspection.summary import length_by_width
from crackbench.inspection.width_classes import WidthClasses, parse_width_classes


def test_one_crack_is_shared_among_the_classes_by_its_local_width():
    shape = (60, 1000)
    mask = stroke(3, (-9, 30), (700, 30), shape) | stroke(9, (704, 30), (1010, 30), shape)
    cracks = measure_cracks(mask, Scale.uniform(0.1))
    assert length_by_width(cracks, Scale.uniform(0.1), parse_width_classes("0.2,0.6")) == [
        {"from": 0, "to": 0.2, "length": 0},
        {"from": 0.2, "to": 0.6, "length": pytest.approx(70, abs=0.5)},
        {"from": 0.6, "to": None, "length": pytest.approx(30, abs=0.5)},
    ]


@pytest.mark.parametrize("seed", range(8))
def test_the_classes_add_up_to_the_total(seed):
    rng = np.random.default_rng(seed)
    mask = winding_crack(seed) | winding_crack(seed + 50)[::-1] | (rng.random((256, 320)) > 0.999)
    mask[:, rng.integers(320, size=6)] = False
    cracks = measure_cracks(mask, scale := Scale.uniform(rng.uniform(0.03, 0.3)))
    classes = parse_width_classes(np.sort(rng.uniform(0.05, 2, rng.integers(1, 7))).tolist())
    total = sum(each["length"] for each in length_by_width(cracks, scale, classes))
    assert total == pytest.approx(sum(crack.length for crack in cracks), rel=1e-5)


def test_a_width_on_an_edge_is_below_it_as_with_a_limit():
    assert WidthClasses((0.3, 1)).index_of(np.array([3 * 0.1, 0.31, 1, 9])).tolist() == [0, 1, 1, 2]


def test_aashtos_classes_are_its_inches():
    assert parse_width_classes("aashto").edges == (0.3048, 1.27)
    assert parse_width_classes("aashto-prestressed").edges == (0.1016, 0.2286)


@pytest.mark.parametrize(
    ("name", "low", "high"), [("aashto", 0.012, 0.05), ("aashto-prestressed", 0.004, 0.009)]
)
def test_aashtos_state_2_includes_both_its_ends(name, low, high):
    classes = parse_width_classes(parse_width_classes(name).edges)  # as a survey remembers them
    inches = np.array([low - 1e-5, low, high, high + 1e-5])
    assert (classes.index_of(25.4 * inches) + 1).tolist() == [1, 2, 2, 3]
    assert classes.labels[0].startswith("under")


@pytest.mark.parametrize(
    ("limit", "reading", "verdict"),
    [
        ("aashto-moderate", "0.3048", "over"),
        ("aashto-moderate", "<0.3048", "within"),
        ("0.3048", "0.3048", "within"),
    ],
)
def test_a_reading_of_0_012_inches_is_moderate(limit, reading, verdict, command):
    save(Path("a.png"), stroke(7))
    Path("r.csv").write_text(f"photo,x,y,gauge_mm\na,140,60,{reading}")
    found = command(f"a.png --masks --mm-per-px {0.3048 / 7} --limits {limit} --review r.csv")
    assert found["photos"][0]["verdict"] == verdict


@pytest.mark.parametrize("text", ["", "ashto", "0,3", "0.3,0.2", "0.2,0.2", "nan", "-1", "300"])
def test_classes_that_make_no_sense_are_refused(text):
    with pytest.raises(CrackbenchError, match="Give rising widths"):
        parse_width_classes(text)
