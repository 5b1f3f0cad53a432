"""Hairlines that a mask has missed, added by six clicks in a browser."""

from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from review_pages import Tab
from scipy.spatial import KDTree

import crackbench
from crackbench.generator import generate_photo
from crackbench.inspection.corrections import resampled
from crackbench.inspection.corrections.polylines import smoothed
from crackbench.io.records import write_mask

# Of uav75's test photos. In the last, four of the clicks are on a joint, which snapping follows.
CLEAR, BESIDE_A_JOINT = ["DSC00564", "DSC00573", "DSC00595"], "DSC00550"


@contextmanager
def reviewed(browser, *photos, **options):
    with crackbench.open_review(*photos, browser=False, **options) as server:
        yield (tab := Tab(browser, server.url))
        tab.page.close()


def without_masks(folder, photos):
    """Return the options that survey some photos as if a model had found nothing."""
    (folder / "photos").mkdir()
    for name, pixels in photos.items():
        Image.fromarray(pixels).save(folder / "photos" / f"{name}.png")
        write_mask(folder / "masks" / f"{name}.png", np.zeros(pixels.shape[:2], bool))
    return dict(photos=folder / "photos", masks_from=folder / "masks", out=folder / "survey")


def clicks_on(line):
    return line[np.linspace(0, len(line) - 1, 6).astype(int)]


def add(tab, line):
    """Click along a line, and wait for the preview."""
    tab.use("a", *clicks_on(line).tolist())
    tab.settle()
    return np.reshape(tab.view("draft.crack.lines[0]"), (-1, 4))


def length(line):
    return np.hypot(*np.diff(line[:, :2], axis=0).T).sum()


def strays(crack, line):
    return KDTree(resampled(line)).query(crack.branches[0].centreline)[0]


def test_a_generated_hairline_gets_its_course_length_and_width(browser, tmp_path):
    made = generate_photo(np.random.default_rng(1), 384, width_px=2.5, pale_floor=False)
    line, widths = vars(made.cracks[0].branches[0]).values()
    line, widths = (each[((line > 5) & (line < 378)).all(axis=1)] for each in (line, widths))
    with reviewed(browser, **without_masks(tmp_path, dict(wall=made.photo))) as tab:
        tab.press("a", "m")
        straight = add(tab, line)
        tab.press("m")
        snapped = add(tab, line)
        label = tab.view("draft.crack.label")
        tab.press("Enter")
        tab.expect_edits("Added A1")
    (crack,) = crackbench.read_survey(tmp_path / "survey").photos[0].cracks
    assert KDTree(resampled(clicks_on(line))).query(straight[:, :2])[0].max() < 2.5
    assert strays(crack, line).max() < 3
    assert crack.length == pytest.approx(length(line), rel=0.05)
    assert crack.mean_width == pytest.approx(widths.mean(), abs=0.5)
    assert snapped[:, 2].mean() == pytest.approx(crack.mean_width, abs=0.1)
    assert label.startswith(f"{crack.judged_width:.1f} px wide")


def test_real_hairlines_stay_by_the_clicks(browser, real_data, tmp_path):
    data, photos, lines = real_data("uav75"), {}, {}
    for name in (*CLEAR, BESIDE_A_JOINT):
        photos[name] = np.array(Image.open(data / "test_img" / f"{name}.jpg"))
        label = np.array(Image.open(data / "test_lab" / f"{name}.png").convert("L")) == 255
        write_mask(tmp_path / "labels" / f"{name}.png", label)
    for photo in crackbench.measure(tmp_path / "labels", masks=True).photos:
        line = max(photo.cracks, key=lambda crack: crack.length).branches[0].centreline
        lines[photo.name] = smoothed(line[5:-5], 1)
    with reviewed(browser, **without_masks(tmp_path, photos)) as tab:
        for name in photos:
            tab.open(name)
            if name == BESIDE_A_JOINT:
                tab.button("Snap").click()
            add(tab, lines[name])
            tab.press("Enter")
            tab.expect_edits("Added")
    for photo in crackbench.read_survey(tmp_path / "survey").photos:
        (crack,), line = photo.cracks, lines[photo.name]
        course = line if photo.name in CLEAR else clicks_on(line)
        assert strays(crack, course).max() < 4, photo.name
        assert crack.length == pytest.approx(length(line), rel=0.07), photo.name
        assert crack.mean_width < 3, photo.name  # the labels give no truer width


def test_no_crack_is_added_to_a_mask_without_its_photo(browser, tmp_path):
    write_mask(tmp_path / "masks" / "wall.png", np.eye(200, dtype=bool))
    with reviewed(browser, tmp_path / "masks", masks=True, out=tmp_path / "survey") as tab:
        tab.use("a", (150, 20), (150, 100))
        tab.expect_message("There is only a mask")
