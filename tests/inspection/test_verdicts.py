"""No verdict gives comfort that it has not earned."""

from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scored_files import save
from surveyed_files import concrete, rows_of, stroke

import crackbench
from crackbench.inspection.limits import Verdict
from crackbench.inspection.outputs import inventory_text

OPTIONS = "--mm-per-px 0.05 --limits 0.3"
SHAPE = (256, 512)


def level(width, start=40, end=470):
    return stroke(width, (start, 120), (end, 120), SHAPE)


def widenings(rng):
    """Yield the masks of a bent crack with a branch, each wider somewhere than the last."""
    bends = np.column_stack([np.linspace(30, 480, 5), rng.uniform(70, 150, 5)])
    lines = [*pairwise(bends), (bends[2], bends[2] + (rng.uniform(-40, 40), 90))]
    width = rng.uniform(1.5, 4)
    mask = np.any([stroke(width, *line, SHAPE) for line in lines], axis=0)
    yield mask
    for _ in range(6):
        start, end = lines[rng.integers(len(lines))]
        first, last = (start + share * (end - start) for share in np.sort(rng.random(2)))
        yield (mask := mask | stroke(width := width + rng.uniform(0.5, 6), first, last, SHAPE))


@pytest.mark.parametrize("kind", ["masks", "photos"])
def test_no_verdict_improves_when_any_part_of_a_crack_widens(kind, command):
    for seed in range(8):
        for step, mask in enumerate(widenings(np.random.default_rng(seed))):
            save(Path(kind, f"{seed}-{step}.png"), mask if kind == "masks" else concrete(mask))
    photos = command(f"{kind} {OPTIONS}" + " --masks" * (kind == "masks"))["photos"]
    gravity = np.reshape([Verdict(photo["verdict"]).severity for photo in photos], (8, -1))
    assert (np.diff(gravity) >= 0).all(), gravity
    assert {photo["verdict"] for photo in photos} == {"within", "too close to call", "over"}
    for totals in (photo["totals"] for photo in photos):
        classes = sum(each["length"] for each in totals["length_by_width"])
        assert classes == pytest.approx(totals["length"])


def test_seven_mm_of_a_gaping_crack_are_over_however_wide(command):
    for width in (21, 31):
        save(Path(f"masks/{width}.png"), level(3) | level(width, 200, 340 - width))
    assert [p["verdict"] for p in command(f"masks --masks {OPTIONS}")["photos"]] == ["over"] * 2


def test_a_photo_with_no_crack_is_no_pass_and_neither_is_its_element(command):
    save(Path("photos/cracked.png"), concrete(level(3)))
    save(Path("photos/whole.png"), concrete(np.zeros(SHAPE, bool)))
    found = command(f"photos {OPTIONS}")
    assert [photo["verdict"] for photo in found["photos"]] == ["within", "none found"]
    assert found["elements"][0]["verdict"] == "none found"


def test_a_speck_neither_clears_nor_condemns_a_photo(command):
    pore = stroke(15, (100, 200), (110, 200), SHAPE)
    save(Path("masks/a.png"), level(3) | pore)
    save(Path("masks/b.png"), level(3, 100, 130))
    porous, bare = command(f"masks --masks {OPTIONS}")["photos"]
    assert (porous["verdict"], bare["verdict"]) == ("within", "none found")
    assert "wider than the limit: A1" in porous["notes"][0]


def test_the_end_of_a_wide_crack_at_the_photos_edge_is_no_pass(command):
    for name, width in dict(fine=3, wide=13).items():
        save(Path(f"masks/{name}.png"), level(3) | stroke(width, (-20, 200), (35, 200), SHAPE))
    fine, wide = command(f"masks --masks {OPTIONS} --out survey")["photos"]
    assert (fine["verdict"], wide["verdict"]) == ("within", "not assessable")
    assert wide["cracks"][0]["speck"] and "beyond its edge, at B1" in wide["notes"][0]
    assert "A crack over the limit may go on" in Path("survey/report.html").read_text("utf-8")


def test_a_note_that_photos_share_names_them(tmp_path):
    for name in "ab":
        save(tmp_path / f"{name}.png", level(3))
    text = inventory_text(crackbench.measure(tmp_path, masks=True, limits=0.3))
    assert "a, b: Not assessed: it has no scale" in text


def blurred(photo):
    return cv2.GaussianBlur(photo, (0, 0), 20)


SPOILED = {
    "blurred": blurred,
    "blurred but for a strip": lambda photo: np.hstack([photo[:, :140], blurred(photo)[:, 140:]]),
    "shaken": lambda photo: cv2.blur(photo, (1, 31)),
    "in deep shadow": lambda photo: photo * 0.12,
    "half in deep shadow": lambda photo: photo * np.repeat([1, 0.1], 256),
    "burnt out": lambda photo: photo * 2,
    "noise": lambda photo: np.random.default_rng(1).normal(0.7, 0.03, photo.shape),
}


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("flaw", SPOILED)
def test_a_spoiled_photo_is_not_assessable(flaw, suffix, command):
    rng = np.random.default_rng(0)
    stains = cv2.GaussianBlur(rng.normal(0, 0.5, SHAPE), (0, 0), 5)
    photo = SPOILED[flaw](concrete(level(3)) + stains) + rng.normal(0, 2 / 255, SHAPE)
    save(Path(f"a.{suffix}"), photo.clip(0, 1))
    save(Path("masks/a.png"), level(3))
    (found,) = command(f"a.{suffix} --masks-from masks {OPTIONS}")["photos"]
    assert found["verdict"] == "not assessable" and found["unassessed_share"] >= 0.45


def test_the_part_that_was_not_assessed_is_placed(command):
    photo = concrete(np.zeros((512, 640), bool) | stroke(3, shape=(512, 640)))
    photo[384:, 512:] = 1
    save(Path("a.png"), photo)
    (found,) = command(f"a.png {OPTIONS}")["photos"]
    box = dict(reason="overexposed", left=512, top=384, right=640, bottom=512)
    assert (found["unassessed"], found["unassessed_share"]) == ([box], 0.05)


def gauged(command, mask, row):
    save(Path("a.png"), mask)
    Path("r.csv").write_text(f"photo,x,y,gauge_mm\na,{row}\n")
    return command(f"a.png --masks --review r.csv {OPTIONS}")["photos"][0]


@pytest.mark.parametrize(
    ("mask", "row", "verdict"),
    [
        (level(7), "250,120,0.3", "within"),  # 0.30 to 0.40 mm by the mask
        (level(7), "250,120,<0.3", "within"),
        (level(7), "250,120,<0.4", "too close to call"),
        (level(7), "250,120,>0.3", "over"),
        (level(7), "250,120,0.03", "too close to call"),
        (level(3), "250,120,<0.4", "within"),
        (level(3), "250,120,0.5", "over"),
        (level(21), "250,120,0.04", "over"),
        (level(0, -9, -8), "250,120,0.1", "none found"),
        (level(3), "250,20,>0.2", "too close to call"),
        (level(3) | level(7, 200, 400), "50,120,0.15", "too close to call"),
        (level(21) | stroke(3, (250, 120), (250, 240), SHAPE), "250,220,0.15", "over"),
    ],
)
def test_a_reading_speaks_for_its_place_and_a_bound_is_a_bound(mask, row, verdict, command):
    assert gauged(command, mask, row)["verdict"] == verdict


@pytest.mark.parametrize("width", [7, 9, 21, 41])
def test_a_slip_of_the_decimal_point_or_of_the_unit_never_clears_a_crack(width, command):
    true = width * 0.05
    for typed in (true / 10, true / 100, true / 25.4, true * 10, f"<{true / 10}"):
        assert gauged(command, level(width), f"250,120,{typed}")["verdict"] != "within"


def test_a_bound_is_shown_as_one(command):
    gauged(command, level(3), "250,120,<0.4")
    command(f"a.png --masks --review r.csv {OPTIONS} --out survey")
    assert rows_of(Path("survey/cracks.csv"))[0]["gauge_mm"] == "<0.4"
    assert "&lt;0.4 mm" in Path("survey/report.html").read_text("utf-8")


def two_pages(path):
    pages = [Image.fromarray(np.uint8(255 * concrete(level(width)))) for width in (3, 15)]
    pages[0].save(path.with_suffix(".tif"), save_all=True, append_images=pages[1:])


LOSSES = {
    "no such file": lambda path: None,
    "cannot be used": lambda path: path.with_suffix(".png").write_bytes(b"\x89PNG"),
    "a video": lambda path: path.with_suffix(".mp4").touch(),
    "raw file": lambda path: path.with_suffix(".dng").touch(),
    "first page": two_pages,
}


@pytest.mark.parametrize("cause", LOSSES)
def test_a_photo_that_is_lost_is_in_every_output_and_its_element_is_not_within(cause, command):
    save(Path("photos/fine.png"), concrete(level(3)))
    LOSSES[cause](Path("photos/gaping"))
    Path("t.csv").write_text("photo,element\nfine,Pier\ngaping,Pier\n")
    found = command(f"photos --table t.csv {OPTIONS} --out survey", status=1)
    assert found["photos"][0]["verdict"] == "within"
    assert [element["verdict"] for element in found["elements"]] == ["not assessable"]
    assert cause in str(found["not_measured_because"])
    for name in ("report.html", "photos.csv", "quantities.csv"):
        assert "gaping" in Path("survey", name).read_text("utf-8")


@pytest.mark.parametrize("suffix", ["avif", "jp2"])
def test_newer_formats_are_read(suffix, command):
    save(Path(f"photos/a.{suffix}"), concrete(level(15)))
    assert command(f"photos {OPTIONS}")["photos"][0]["verdict"] == "over"


def test_quantities_are_summed_by_element_and_over_the_survey(command):
    for name, width in dict(a=3, b=9, c=31).items():
        save(Path(f"masks/{name}.png"), level(width, 40, 440 - width))  # 20 mm each
    Path("t.csv").write_text("photo,element\na,Deck\nb,Pier\nc,Pier\n")
    found = command(f"masks --masks --table t.csv --width-classes aashto {OPTIONS} --out survey")

    def lengths(whole):
        return [each["length"] for each in whole["totals"]["length_by_width"]]

    pier, deck = map(lengths, found["elements"])
    assert [*deck, *pier] == pytest.approx([20, 0, 0, 0, 20, 20], abs=1)
    assert lengths(found) == pytest.approx(np.add(pier, deck))
    rows = rows_of(Path("survey/quantities.csv"))
    assert [float(row["length"]) for row in rows[:3]] == pytest.approx(lengths(found), rel=1e-5)
    assert [row["to"] for row in rows[:3]] == ["0.3048", "1.27", ""]
    assert crackbench.measure("survey").width_classes.edges == (0.3048, 1.27)


@pytest.mark.parametrize(
    ("width", "dark_from", "reading", "crack", "photo"),
    [
        (3, 384, "", "within", "not assessable"),
        (6, 384, "", "too close to call", "too close to call"),
        (6, 384, "0.28", "within", "not assessable"),
        (9, 384, "", "over", "over"),
        (3, 256, "", "not assessable", "not assessable"),
        (3, 256, "0.15", "within", "not assessable"),
    ],
)
def test_a_crack_is_judged_where_it_lies(width, dark_from, reading, crack, photo, command):
    mask = stroke(width, (40, 120.5 - width % 2 / 2), (300, 120.5 - width % 2 / 2), SHAPE)
    save(Path("a.png"), concrete(mask) * np.where(np.arange(512) < dark_from, 1, 0.1))
    save(Path("masks/a.png"), mask)
    Path("r.csv").write_text(f"photo,x,y,gauge_mm\na,150,120,{reading}\n")
    (found,) = command(f"a.png --masks-from masks --review r.csv {OPTIONS}")["photos"]
    assert ([each["verdict"] for each in found["cracks"]], found["verdict"]) == ([crack], photo)
    assert min(box["left"] for box in found["unassessed"]) == dark_from
