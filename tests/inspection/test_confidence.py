"""A dark joint that the model doubts, alone and touching a crack that it is sure of."""

import numpy as np
import pytest
from PIL import Image

import crackbench
from crackbench.api import measure as api
from crackbench.generator import generate_photo
from crackbench.inference import Calibration, LoadedModel, PostProcessing, Tiling
from crackbench.inspection.records import to_builtins

CRACK, TOUCHING, APART = np.s_[98:102, 20:380], np.s_[102:290, 194:206], np.s_[150:162, 20:380]


@pytest.fixture
def survey(tmp_path, monkeypatch):
    """Measure a crack of 0.2 mm and a joint of 0.6 mm, with confidences of 0.95 and 0.4."""

    def survey(crack, joint, limit=0.35):
        wall = generate_photo(np.random.default_rng(1), (320, 416), cracked=False).photo
        scores = np.zeros(wall.shape[:2], np.float32)
        for place, score in ((joint, 0.5), (crack, 1)):
            if place:
                wall[place], scores[place] = 25, score
        Image.fromarray(wall).save(tmp_path / "wall.png")
        chosen, calibration = PostProcessing(0.3), Calibration((0.5, 1), (0.4, 0.95))
        model = LoadedModel("net", lambda _: scores, "0", Tiling(), chosen, calibration=calibration)
        monkeypatch.setattr(api, "open_model", lambda *_: model)
        options = dict(mm_per_px=0.05, limits=limit, out=tmp_path / "survey")
        inventory = crackbench.measure(tmp_path / "wall.png", **options)
        return inventory.photos[0], (tmp_path / "survey/report.html").read_text("utf-8")

    return survey


def test_a_joint_that_touches_a_crack_is_a_doubtful_stretch_of_it(survey):
    photo, report = survey(CRACK, TOUCHING)
    (crack,) = to_builtins(photo.cracks)
    assert not crack["doubtful"] and crack["confidence"] == pytest.approx(0.95, abs=0.01)
    assert crack["doubtful_length"] == pytest.approx(188 * 0.05, rel=0.08)
    for branch in crack["branches"]:
        y, confidences = np.array(branch["centreline"])[:, 1], np.array(branch["confidences"])
        assert (confidences[y > 125] == 0.4).all() and (confidences[y < 101] == 0.95).all()
    assert crack["judged_width"] == pytest.approx(0.2, abs=0.02) and "of it is doubtful" in report


def test_a_doubtful_stretch_over_the_limit_neither_fails_its_crack_nor_clears_it(survey):
    photo, _ = survey(CRACK, TOUCHING)
    assert photo.cracks[0].width_interval[1] >= 0.6 and photo.verdict.name == "TOO_CLOSE"


def test_a_doubtful_crack_comes_after_a_narrower_sure_one_and_still_counts(survey):
    photo, report = survey(CRACK, APART)
    assert [(f.number, f.doubtful) for f in photo.cracks] == [(1, False), (2, True)]
    assert photo.worst().judged_width == pytest.approx(0.2, abs=0.02)
    assert photo.verdict.name == "OVER"
    assert "Only doubtful cracks are over the limit: A2" in report


def test_a_doubtful_crack_does_not_head_the_report_even_alone(survey):
    photo, report = survey(None, APART)
    assert photo.worst() is None and "Only doubtful" in report
    assert "gauge reading is over" not in report
