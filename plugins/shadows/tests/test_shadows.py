import json
import subprocess
import sys

import numpy as np
import pytest
from crackbench_shadows import shadows

import crackbench

GREY = 200
NETWORK = """
from torch import nn

class Dot(nn.Conv2d):
    def __init__(self):
        super().__init__(3, 1, 1)
"""


def shaded(seed, **parameters):
    photo, mask = np.full((200, 256, 3), GREY, np.uint8), np.eye(200, 256, dtype=bool)
    photo.flags.writeable = mask.flags.writeable = False
    changed, same = shadows(photo, mask, np.random.default_rng(seed), **parameters)
    assert changed.dtype == np.uint8 and changed.shape == photo.shape and (same == mask).all()
    return changed


@pytest.mark.parametrize("seed", range(10))
def test_a_shadow_darkens_part_of_the_photo_by_at_most_its_strength(seed):
    photo = shaded(seed, probability=1, strength=0.5)
    assert GREY / 2 <= photo.min() < GREY == photo.max()


def test_a_strip_covers_less_than_a_wide_shadow():
    def covered(strips):
        return np.mean([shaded(seed, probability=1, strips=strips) < GREY for seed in range(20)])

    assert covered(1) < 0.2 and 0.35 < covered(0) < 0.65


def test_probability_is_the_share_of_crops_in_shadow():
    share = np.mean([shaded(seed, probability=0.25).min() < GREY for seed in range(200)])
    assert share == pytest.approx(0.25, abs=0.08)


def test_the_generator_alone_decides_the_shadow():
    assert (shaded(1, probability=1) == shaded(1, probability=1)).all()
    assert (shaded(1, probability=1) != shaded(2, probability=1)).any()


@pytest.mark.parametrize("strength", [-0.1, 60, "dark", float("nan")])
def test_a_parameter_out_of_range_is_refused(strength):
    with pytest.raises(crackbench.CrackbenchError, match="from 0 to 1"):
        shaded(0, strength=strength)


def test_it_changes_what_a_run_learns(tmp_path):
    crackbench.data_generate(tmp_path / "cracks", count=12, size=64)
    (tmp_path / "dot.py").write_text(NETWORK)
    # The same seed and the same random draws, so the shadows' strength is all that differs.
    strengths = {"clear": 0, "clear_again": 0, "shaded": 0.9}
    for name, strength in strengths.items():
        (tmp_path / f"{name}.py").write_text(
            '_base_ = ["{{$CRACKBENCH:}}/configs/models/plain.py"]\n'
            'model = dict(backbone=dict(source="dot.py:Dot"))\n'
            f"augmentations = dict(shadows=dict(probability=1, strength={strength}))\n"
        )
    command = (
        "crackbench run clear.py clear_again.py shaded.py --data cracks --steps 2 "
        "--set crop_size=64 --set batch_size=2 --set workers=0 --device cpu --json"
    )
    printed = subprocess.check_output([sys.executable, "-m", *command.split()], cwd=tmp_path)
    weights = {
        run["name"]: (tmp_path / run["folder"] / "weights.safetensors").read_bytes()
        for run in json.loads(printed)["runs"]
    }
    assert weights["clear"] == weights["clear_again"] != weights["shaded"]
