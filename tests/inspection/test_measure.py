import json
import shutil
from collections import Counter
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from scipy import ndimage
from scored_files import save
from surveyed_files import rows_of, stroke, three_cracks, walls

import crackbench
from crackbench.api import measure as api
from crackbench.cli import main
from crackbench.inference import LoadedModel
from crackbench.inference.tiling import Tiling
from crackbench.inspection.widths import LEAST_LIMIT_PX


@pytest.fixture
def out(tmp_path):
    return tmp_path / "survey"


@pytest.fixture
def measure(tmp_path, out):
    walls(tmp_path / "masks")
    usual = dict(masks=True, out=out, mm_per_px=0.05, limits="eurocode2-0.3")
    return lambda **options: crackbench.measure(tmp_path / "masks", **usual | options)


def verdicts(inventory):
    return [finding.verdict.value for finding in inventory.photos[0].cracks]


def test_a_crack_is_over_or_within_only_by_its_margin(measure):
    assert verdicts(measure()) == ["over", "within", "within"]  # 0.45, 0.25 and 0.05 mm
    assert verdicts(measure(limits=0.42)) == ["too close to call", "within", "within"]
    assert verdicts(measure(margin_px=3.5)) == ["too close to call"] * 2 + ["within"]


def test_a_coarse_photo_is_not_assessable_even_with_no_crack(measure, tmp_path):
    save(tmp_path / "masks" / "whole.png", stroke(0, (-9, -9), (-8, -9)))
    cracked, whole = measure(mm_per_px=1.01 * 0.3 / LEAST_LIMIT_PX).photos
    assert (cracked.verdict, whole.verdict, whole.cracks) == ("over", "not assessable", [])
    assert not cracked.assessable and "Not assessed" in cracked.notes[0]
    assert [each.verdict for each in cracked.cracks] == ["over", "over", "not assessable"]
    assert measure(mm_per_px=0.3 / LEAST_LIMIT_PX).photos[1].verdict == "none found"


def test_with_no_scale_sizes_are_in_px_and_no_limit_is_applied(measure):
    (photo,) = measure(mm_per_px=None).to_json()["photos"]
    assert (photo["unit"], photo["verdict"]) == ("px", "no limit applied")
    assert [crack["p95_width"] for crack in photo["cracks"]] == pytest.approx([9, 5, 1], abs=0.01)


def test_a_crack_too_thin_to_measure_gets_a_bound_and_no_figure(measure, out):
    measure()
    row = rows_of(out / "cracks.csv")[2]
    assert (row["p95_width"], row["max_width"], row["width_under"]) == ("", "", "0.1")
    assert "under 0.10 mm" in (out / "report.html").read_text("utf-8")


def test_the_drawings_are_in_mm_and_agree_with_the_csv(measure, out, tmp_path):
    save(tmp_path / "masks" / "wall.png", three_cracks() | stroke(5, (140, 100), (170, 140)))
    measure()
    lengths = {int(row["crack"]): float(row["length"]) for row in rows_of(out / "cracks.csv")}
    drawing = ezdxf.readfile(out / "drawings" / "wall.dxf")
    audit = drawing.audit()
    assert not (audit.has_errors or audit.has_fixes) and drawing.units == ezdxf.units.MM
    drawn, layers = Counter(), {}
    for line in drawing.modelspace().query("LWPOLYLINE[layer!='FRAME']"):
        number, points = line.get_xdata("CRACKBENCH")[0].value, np.array(line.get_points("xy"))
        drawn[number] += np.hypot(*np.diff(points, axis=0).T).sum()
        layers[number] = line.get_xdata("CRACKBENCH")[1].value, round(points[:, 1].mean())
    assert drawn == pytest.approx(lengths, rel=1e-4)
    assert (layers[1], layers[3]) == (("over", 8), ("within", 2))  # upwards from the bottom edge
    svg = ElementTree.parse(out / "drawings" / "wall.svg").getroot()
    numbers = {line.get("data-crack") for line in svg.findall(".//{*}polyline")}
    assert (svg.get("width"), numbers) == ("15.000mm", {"1", "2", "3"})


def test_the_report_opens_with_each_elements_worst_crack(measure, out, tmp_path):
    save(tmp_path / "masks" / "fine.png", stroke(3))
    save(tmp_path / "masks" / "wide.png", stroke(15))
    (tmp_path / "t.csv").write_text("photo,element\nfine,Deck\nwall,Pier\nwide,pier\n")
    pier, deck = measure(table=tmp_path / "t.csv").elements
    assert (pier.photos, pier.verdict, deck.verdict) == (["wall", "wide"], "over", "within")
    page = (out / "report.html").read_text("utf-8")
    assert page.index("0.75 mm") < page.index("Pier") < page.index("Deck") < page.index("<img")


def test_names_stay_text_in_every_output(measure, out, tmp_path):
    walls(tmp_path / "masks", ["=1+1 & #co"])
    (tmp_path / "t.csv").write_text("photo,element\nwall,<script>x</script>\n")
    measure(table=tmp_path / "t.csv")
    page = (out / "report.html").read_text("utf-8")
    assert "<script>" not in page and "=1+1 &amp; #co" in page
    assert rows_of(out / "cracks.csv")[0]["photo"] == "'=1+1 & #co"
    assert ElementTree.parse(out / "drawings" / "=1+1 & #co.svg").find("{*}title").text[0] == "="
    review(out, {0: "x,,"})
    assert len(measure().photos[0].rejected) == 1


def review(out, endings):
    """Fill in rows of the review table, and save it as a European spreadsheet would."""
    head, *rows = (out / "review.csv").read_text("utf-8-sig").splitlines()
    rows = [row[:-2] + endings.get(place, ",,") for place, row in enumerate(rows)]
    (out / "review.csv").write_text("\n".join([head, *rows]).replace(",", ";").replace(".", ","))


@pytest.fixture
def by_model(monkeypatch, tmp_path, out):
    """Measure one photo with a model that finds this mask."""
    photograph(tmp_path / "wall.jpg")

    def measure(mask, **options):
        model = LoadedModel("net", lambda tile: np.float32(mask), str(mask.sum()), Tiling())
        monkeypatch.setattr(api, "locate_model", lambda *_: None)
        monkeypatch.setattr(api, "open_model", lambda *_: model)
        options |= dict(model="net", out=out, mm_per_px=0.05, limits=0.3)
        return crackbench.measure(tmp_path / "wall.jpg", **options).photos[0]

    return measure


RENUMBERED = three_cracks() | stroke(13, (275, 30), (275, 170))


def test_a_review_follows_its_cracks_when_another_model_finds_a_wider_one(by_model, out):
    by_model(three_cracks())
    review(out, {0: "x,,a joint", 1: ",0.35,", 2: ",<0.1,"})
    edited = (out / "review.csv").read_bytes()
    photo = by_model(RENUMBERED)
    assert [(f.id, f.note) for f in photo.rejected] == [("A1", "a joint")]
    assert [(f.number, f.gauge_mm, f.verdict) for f in photo.cracks[:2]] == [
        (2, 0.35, "over"),
        (3, 0.1, "within"),
    ]
    assert (photo.cracks[2].id, photo.cracks[2].judged_at.x) == ("A4", 275)
    assert photo.totals["cracks"] == 3 and (out / "review.csv").read_bytes() == edited


def test_a_row_by_number_means_the_crack_that_had_it_and_is_not_forgotten(by_model, tmp_path):
    by_model(three_cracks())
    (tmp_path / "r.csv").write_text("photo,crack,reject\nwall,1,yes")
    for options in (dict(review=tmp_path / "r.csv"), {}):
        assert [each.judged_at.y for each in by_model(RENUMBERED, **options).rejected] == [40]


def test_a_rejection_takes_only_what_was_seen_of_a_crack_that_has_grown(by_model, out):
    by_model(three_cracks())
    review(out, {0: "x,,"})
    photo = by_model(three_cracks() | stroke(5, (60, 40), (60, 100)))
    assert [each.length_px for each in photo.rejected] == [pytest.approx(209, abs=3)]
    assert photo.totals["length"] / 0.05 == pytest.approx(205 + 201 + 60, abs=6)


def test_the_review_of_an_earlier_photo_does_not_clear_a_new_one(measure, out, tmp_path):
    measure()
    review(out, {0: "x,,", 1: ",0.1,"})
    save(tmp_path / "masks" / "wall.png", three_cracks() | stroke(11, (40, 100), (240, 100)))
    with pytest.raises(crackbench.CrackbenchError, match="made on wall, and no photo now"):
        measure(overwrite=True)
    for options in (dict(set_aside=["wall"]), {}):
        assert verdicts(measure(**options)) == ["over", "over", "within"]
    walls(tmp_path / "masks")
    assert measure(overwrite=True).photos[0].rejected


def test_a_wide_crack_is_not_cleared_by_the_hairlines_that_it_joins(measure, tmp_path):
    mask = np.zeros((400, 1200), bool)
    mask[20::40, 20:1180] = mask[20:381, 20] = mask[16:25, 500:700] = True
    save(tmp_path / "masks" / "wall.png", mask)
    (finding,) = measure().photos[0].cracks
    assert (finding.verdict, finding.p95_width) == ("over", pytest.approx(0.05))
    assert finding.length_over == pytest.approx(10, rel=0.05)


def test_an_element_with_a_photo_that_was_not_measured_is_not_within(measure, tmp_path):
    (tmp_path / "masks" / "cut.png").write_bytes(b"\x89PNG")
    survey = measure(limits=1)
    assert (survey.photos[0].verdict, survey.elements[0].verdict) == ("within", "not assessable")


def test_points_outside_a_photo_give_it_no_scale(measure, tmp_path):
    save(tmp_path / "masks" / "wide.png", np.zeros((64, 4001), bool))
    photos = measure(mm_per_px=None, points=(0, 0, 4000, 0, 200)).photos
    assert {photo.name: photo.unit for photo in photos} == {"wall": "px", "wide": "mm"}


def test_a_surveys_own_masks_survive_being_its_input(by_model, out):
    by_model(three_cracks())
    (renamed := out / "more.png").write_bytes((out / "masks" / "wall.png").read_bytes())
    (out / "more").mkdir()
    crackbench.measure(
        [out / "masks", renamed.rename(out / "more" / "wall.png")],
        masks=True,
        out=out,
        overwrite=True,
    )
    assert (out / "masks" / "wall.png").exists() and not (out / "pictures" / "wall.jpg").exists()


@pytest.mark.parametrize(
    ("blur", "grey", "verdict"),
    [
        (1, 150, "none found"),
        (0, 150, "not assessable"),
        (6, 150, "not assessable"),
        (0, 400, "not assessable"),
    ],
)
def test_a_noisy_blurred_or_blank_photo_is_not_assessable(
    blur, grey, verdict, tiles_seen, tmp_path
):
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(grey, 12, (99, 99)), blur)
    save(tmp_path / "a.png", grain.clip(0, 255) / 255)
    (photo,) = crackbench.measure(tmp_path / "a.png", model="one", mm_per_px=0.1, limits=1).photos
    assert photo.verdict == verdict


def test_a_reading_where_no_crack_was_found_still_condemns_the_photo(measure, tmp_path):
    (tmp_path / "r.csv").write_text("photo,x,y,gauge_mm\nwall,290,10,2")
    (photo,) = measure(limits=1, review=tmp_path / "r.csv").photos
    assert (photo.verdict, photo.worst().number, photo.worst().gauge_mm) == ("over", 4, 2)
    (tmp_path / "r.csv").write_text("photo,crack,gauge_mm\nwall,9,2")
    with pytest.raises(crackbench.CrackbenchError, match="row 2, names a crack that its photo"):
        measure(limits=1, review=tmp_path / "r.csv")


def test_nothing_edited_and_no_other_photos_result_is_replaced(measure, out, tmp_path):
    measure()
    with pytest.raises(crackbench.CrackbenchError, match="1 other photo"):
        crackbench.measure(save(tmp_path / "roof.png", stroke(5)), masks=True, out=out)
    with pytest.raises(crackbench.CrackbenchError, match="is another photo"):
        crackbench.measure(save(tmp_path / "june" / "wall.png", stroke(3)), masks=True, out=out)
    (out / "drawings" / "wall.dxf").write_text("edited")
    with pytest.raises(crackbench.CrackbenchError, match=r"wall\.dxf.*edited since"):
        measure()
    measure(overwrite=True)
    assert (out / "replaced" / "wall-1.dxf").read_text() == "edited"
    (out / "photos.csv").write_text("photo,mm_per_px\nwall,1")
    with pytest.raises(crackbench.CrackbenchError, match=r"would replace .*photos\.csv\. Give"):
        measure(table=out / "photos.csv", overwrite=True)


def photograph(path):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = "2025:05:04 10:30:00"
    exif.get_ifd(IFD.GPSInfo).update(
        {GPS.GPSLatitudeRef: "S", GPS.GPSLatitude: (33.0, 51.0, 8.5)}
        | {GPS.GPSLongitudeRef: "E", GPS.GPSLongitude: (151.0, 12.0, 38.0)}
    )
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.uint8(~three_cracks()) * 200).convert("RGB").save(path, exif=exif)


def test_a_job_goes_on_past_a_bad_photo_and_predicts_none_twice(tiles_seen, tmp_path):
    photos = tmp_path / "photos"
    photograph(photos / "a.jpg")
    (photos / "b.jpg").write_bytes((photos / "a.jpg").read_bytes()[:900])
    line = ["measure", str(photos), "--model", "one", "--out", str(photos / "survey"), "--json"]
    result = CliRunner().invoke(main, line)
    assert result.exit_code == 1 and "b.jpg cannot be read" in result.stderr
    assert json.loads(result.stdout)["not_measured"] == ["b"] and len(tiles_seen) == 1
    photograph(photos / "b.jpg")
    result = CliRunner().invoke(main, [*line, "--mm-per-px", "0.1"])
    stored = json.loads((photos / "survey" / "inventory.json").read_bytes())
    assert json.loads(result.stdout) == stored and len(tiles_seen) == 2
    assert [(p["name"], p["unit"]) for p in stored["photos"]] == [("a", "mm"), ("b", "mm")]
    crackbench.measure(photos, model="two", out=photos / "survey")
    assert len(tiles_seen) == 4


def test_the_position_is_in_no_output_unless_it_is_asked_for(tiles_seen, out, tmp_path):
    photograph(tmp_path / "a.jpg")
    (photo,) = crackbench.measure(tmp_path / "a.jpg", model="one", out=out).to_json()["photos"]
    assert photo["captured"] == "2025-05-04T10:30:00"
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"33.852" not in written and str(tmp_path).encode() not in written
    assert not Image.open(out / "pictures" / "a.jpg").getexif()
    crackbench.measure(tmp_path / "a.jpg", model="one", out=out, gps=True)
    assert rows_of(out / "photos.csv")[0]["latitude"] == "-33.8523611"


def test_a_photo_without_its_marker_is_left_in_px_and_never_within(tiles_seen, tmp_path):
    photograph(tmp_path / "a.jpg")
    (photo,) = crackbench.measure(tmp_path / "a.jpg", model="one", marker_mm=50, limits=9).photos
    assert (photo.unit, photo.verdict) == ("px", "no limit applied") and "marker" in photo.notes[0]


def test_a_dark_core_does_not_clear_a_crack_whose_outline_is_over(tiles_seen, tmp_path):
    grain = np.random.default_rng(0).normal(0, 0.01, (200, 300))
    save(tmp_path / "a.png", np.select([stroke(3), stroke(9)], [0.05, 0.45], 0.7) + grain)
    (photo,) = crackbench.measure(
        tmp_path / "a.png", model="one", mm_per_px=0.05, limits=0.3
    ).photos
    (finding,) = photo.cracks
    assert finding.p95_width < 0.25 and finding.mask_p95_width == pytest.approx(0.45)
    assert photo.verdict == "too close to call" and finding.width_interval[1] >= 0.45


@pytest.mark.parametrize(
    ("side", "grey", "note"),
    [(99, 0.7, "No crack was found"), (24, 0.7, "under 48 px"), (99, 0.2, "too dark")],
)
def test_a_photo_with_nothing_found_says_how_far_to_trust_that(side, grey, note, tmp_path):
    noise = np.random.default_rng(0).normal(grey, 0.05, (side, side))
    save(tmp_path / "a.png", ndimage.gaussian_filter(noise, 1))
    (photo,) = crackbench.measure(tmp_path / "a.png", mm_per_px=0.05, limits=0.3).photos
    assert note in photo.notes[0] and photo.assessable == note.startswith("No crack")


def test_a_copy_of_a_survey_without_its_hidden_files_is_not_taken_for_input(measure, out, tmp_path):
    names = [photo.name for photo in measure().photos]
    shutil.copytree(out, tmp_path / "masks" / "copy", ignore=shutil.ignore_patterns(".*"))
    assert [photo.name for photo in measure(out=None).photos] == names


def test_a_users_own_inventory_and_drawings_hide_none_of_their_files(tmp_path):
    save(tmp_path / "masks" / "pier.png", three_cracks())
    (tmp_path / "drawings").mkdir()
    for name in ("inventory.json", "drawings/pier.dxf"):
        (tmp_path / name).touch()
    (photo,) = crackbench.measure(tmp_path, masks=True).photos
    assert photo.name == "masks/pier"


def test_a_doubtful_crack_is_told_from_a_sure_one_and_still_counts(tmp_path, out, tiles_seen):
    grey = np.random.default_rng(0).integers(190, 211, (200, 300), np.uint8)
    grey[40:52], grey[120:123] = 102, 0
    Image.fromarray(grey).save(tmp_path / "wall.png")
    for _ in ("predicted", "from the stored mask"):
        inventory = crackbench.measure(
            tmp_path / "wall.png", model="m", out=out, mm_per_px=0.05, limits=0.3
        )
        (photo,) = inventory.to_json()["photos"]
        assert [(c["confidence"], c["doubtful"]) for c in photo["cracks"]] == [(1, 0), (0.6, 1)]
        assert (photo["verdict"], len(tiles_seen)) == ("over", 1)
    assert "doubtful (confidence 0.60)" in (out / "report.html").read_text("utf-8")
    assert [row["doubtful"] for row in rows_of(out / "cracks.csv")] == ["no", "yes"]
