from collections import Counter
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pytest
from scored_files import save
from surveyed_files import rows_of, stroke

import crackbench


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Return the survey and the drawings of a crack of 0.25 mm with a gap, and then of 0.75 mm."""
    folder, shape = tmp_path_factory.mktemp("drawn"), (100, 700)
    parts = [(5, 40, 200), (5, 220, 400), (15, 407, 600)]
    mask = np.any([stroke(width, (x, 50), (to, 50), shape) for width, x, to in parts], axis=0)
    save(folder / "masks" / "wall.png", mask)
    options = dict(masks=True, out=folder / "survey", mm_per_px=0.05, limits=0.3)
    (photo,) = crackbench.measure(folder / "masks", **options).photos
    return photo, folder / "survey" / "drawings" / "wall"


def test_each_layer_of_the_dxf_holds_its_classs_length_at_its_width(drawn):
    photo, path = drawn
    drawing, lengths, widths = ezdxf.readfile(path.with_suffix(".dxf")), Counter(), {}
    lines = drawing.modelspace().query("LWPOLYLINE[layer!='FRAME']")
    for line in lines:
        points = np.array(line.get_points("xys"))
        lengths[line.dxf.layer] += np.hypot(*np.diff(points[:, :2], axis=0).T).sum()
        widths[line.dxf.layer] = np.median(points[:, 2])
    fine, wide = "WIDTH_0.2_TO_0.3_MM", "WIDTH_0.5_TO_1_MM"
    assert (lengths[fine], lengths[wide]) == pytest.approx((18.1, 10.4), abs=0.4)
    assert (widths[fine], widths[wide]) == pytest.approx((0.25, 0.75), abs=0.01)
    layers = [layer.dxf.name for layer in drawing.layers if layer.dxf.name.startswith("WIDTH")]
    quantities = photo.totals["length_by_width"]
    assert [lengths[name] for name in layers] == pytest.approx(
        [each["length"] for each in quantities], abs=1e-3
    )
    assert [line.dxf.linetype for line in lines].count("GAP") == 1
    assert [text.dxf.text for text in drawing.query("TEXT[layer=='OVER']")] == ["0.75 mm"]
    assert [text.dxf.text for text in drawing.query("TEXT[layer=='NUMBERS']")] == ["A1"]
    number, verdict, *_, name = (tag.value for tag in lines[0].get_xdata("CRACKBENCH"))
    assert (number, verdict, name) == (1, "over", "A1")
    audit = drawing.audit()
    assert not (audit.has_errors or audit.has_fixes)


def test_the_svg_has_lines_by_class_and_labels_by_verdict(drawn):
    root = ElementTree.parse(drawn[1].with_suffix(".svg")).getroot()
    fine = root.findall("{*}g[@id='width_0.2_to_0.3_mm']/{*}polyline")
    assert [bool(line.get("stroke-dasharray")) for line in fine] == [False, True, False]
    assert root.find("{*}g[@id='over']/{*}text").text == "A1: 0.75 mm"
    assert {(line.get("data-crack"), line.get("data-id")) for line in fine} == {("1", "A1")}


def test_a_note_stays_as_typed_and_has_a_font_that_can_show_it(tmp_path):
    note, out = "裂缝\u3000Трещина می\u200cشود 3\xa0mm", tmp_path / "survey"
    save(tmp_path / "wall.png", stroke(5))
    (review := tmp_path / "r.csv").write_text(f"photo,x,y,note\nwall,99,60,{note}\u202e", "utf-8")
    crackbench.measure(tmp_path / "wall.png", masks=True, review=review, out=out)
    shown = note + r"\u202e"  # which would reverse the text after it
    drawing = ezdxf.readfile(out / "drawings" / "wall.dxf")
    (text,) = drawing.query("TEXT[layer=='NOTES']")
    assert text.dxf.text == rows_of(out / "cracks.csv")[0]["note"] == shown
    assert drawing.styles.get(text.dxf.style).dxf.font.endswith(".ttf")
