import json
import shutil

import ezdxf
import numpy as np
import pytest
from PIL import Image
from reviewed_walls import FOUND, JOINT, MISSED, MM_PER_PX, STAIN, WIDE, drawn, wall_survey
from scored_files import save

import crackbench
from crackbench import CrackbenchError
from crackbench.inspection.corrections import (
    Add,
    EditLog,
    Entry,
    Exclude,
    Gauge,
    Identity,
    Join,
    Note,
    Reject,
    Reviewed,
    SetScale,
    Split,
    Undo,
)
from crackbench.inspection.finding import mask_digest
from crackbench.inspection.inputs.finders import sparse_mask

LENGTHS = [95, 163, 165, 203, 529]
DRAWN = Add(tuple((*end, 4.0) for end in MISSED[1:]))
GAP = Join(((201, 140), (359, 140)))
NO_JOINT, NO_STAIN = Reject((((450, 17), (450, 113)),)), Reject((((397, 230), (563, 230)),))


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    return wall_survey(tmp_path_factory.mktemp("wall")).parent


@pytest.fixture
def survey(measured, tmp_path):
    return shutil.copytree(measured, tmp_path / "copy") / "survey"


def edited(survey, *edits):
    (photo,) = crackbench.read_survey(survey).photos
    identity = Identity(photo.name, photo.sha256, photo.pixels)
    EditLog(survey).append([Entry.of(identity, edit) for edit in edits])
    return crackbench.measure(survey).photos[0]


def lengths(findings):
    return sorted(each.length_px for each in findings)


def mark(survey):
    return Reviewed(mask_digest(sparse_mask(drawn(FOUND))))


@pytest.mark.parametrize("wider, shift", [(0, 0), (2, 1)], ids=["same mask", "another model's"])
@pytest.mark.parametrize(
    "edits, standing",
    [
        ([NO_STAIN], [95, 163, 203, 529]),
        ([NO_JOINT], [163, 165, 203, 529]),
        ([Reject((((100, 140), (150, 140)),))], [51, 61, 95, 165, 203, 529]),
        ([Reject((((150, 140), (201, 140)),))], [95, 111, 165, 203, 529]),
        ([DRAWN], [95, 163, 165, 203, 267, 529]),
        ([Add(((150, 140, 3), (400, 140, 3)))], [95, 165, 523, 529]),
        ([Add(((100, 142, 3), (100, 250, 3)))], [95, 165, 203, 273, 529]),
        ([DRAWN, Reject((MISSED[1:],))], LENGTHS),
        ([NO_STAIN, Add(tuple((*end, 5.0) for end in STAIN[1:]))], [95, 160, 163, 203, 529]),
        ([GAP], [95, 165, 523, 529]),
        ([Split((200, 61))], [95, 163, 164, 165, 203, 365]),
        ([Split((200, 61)), Join(((200, 60), (200, 60)))], LENGTHS),
        ([Split((546, 60)), Reject((((36, 60), (546, 60)),))], [18, 95, 163, 165, 203]),
        ([GAP, Add(((260, 140, 3), (300, 140, 3)))], [95, 165, 523, 529]),
        ([Exclude(((500, 0), (600, 0), (600, 400), (500, 400)))], [95, 102, 141, 163, 464]),
    ],
    ids=lambda each: "+".join(type(edit).__name__ for edit in each if not isinstance(edit, int)),
)
def test_edits_give_the_lengths_that_geometry_says(survey, edits, standing, wider, shift):
    save(survey.parent / "masks/wall.png", np.roll(drawn(FOUND, wider), shift, axis=0))
    assert lengths(edited(survey, *edits).cracks) == pytest.approx(standing, abs=2.5 + wider)


def test_a_rejected_crack_keeps_its_number_and_loses_no_length(survey):
    before = {round(each.length_px): each.number for each in edited(survey).cracks}
    photo = edited(survey, NO_STAIN)
    assert {round(f.length_px): f.number for f in photo.cracks + photo.rejected} == before
    assert len(photo.rejected) == 1


def test_rejecting_a_crack_spares_its_close_neighbour_and_its_branch(survey):
    beside, branch = (1, (400, 235), (560, 235)), (3, (420, 230), (420, 170))
    save(survey.parent / "masks/wall.png", drawn([STAIN, beside, branch]))
    assert lengths(edited(survey, NO_STAIN).cracks) == pytest.approx([61, 161], abs=4)


def test_a_branch_is_split_off_whole(survey):
    save(survey.parent / "masks/wall.png", drawn([WIDE, (5, (450, 60), JOINT[2])]))
    photo = edited(survey, Split((450, 68)))
    assert lengths(photo.cracks) == pytest.approx([52, 529], abs=3)


def test_an_added_crack_is_measured_and_judged_like_any_other(survey):
    (added,) = (each for each in edited(survey, DRAWN).cracks if each.added)
    assert added.mean_width == pytest.approx(4 * MM_PER_PX, abs=0.3 * MM_PER_PX)
    assert added.verdict == "within"


def test_an_excluded_region_is_no_surface_and_takes_no_added_crack(survey):
    photo = edited(survey, Exclude(((-9, 199.6), (609, 199.6), (609, 409), (-9, 409))), DRAWN)
    assert photo.totals["surface"] == pytest.approx(600 * 200 * MM_PER_PX**2, rel=0.01)
    assert lengths(photo.cracks) == pytest.approx([95, 163, 203, 529], abs=2)


def test_a_scale_from_the_page_replaces_the_commands(survey):
    assert edited(survey, SetScale(((0, 0), (500, 0)), (50,))).mm_per_px == pytest.approx(0.1)
    corners = (50, 50), (550, 50), (550, 350), (50, 350)
    photo = edited(survey, SetScale(corners, (10, 6)))
    assert photo.totals["length"] == pytest.approx(0.02 * sum(LENGTHS), rel=0.01)
    assert "set in review" in (survey / "report.html").read_text("utf-8")


def test_readings_and_notes_join_those_of_the_review_table(survey):
    (survey / "review.csv").write_text(
        "photo,x,y,reject,note\nwall,480,230,x,\nwall,100,140,,old\n"
    )
    photo = edited(survey, Gauge((100, 140), 0.5), Note((150, 140), "new"), Note((9, 390), "damp"))
    (left,) = (each for each in photo.cracks if each.note)
    assert (left.gauge_mm, left.verdict, left.note) == (0.5, "over", "new; old")
    assert lengths(photo.rejected) == pytest.approx([165], abs=1)
    assert [(note.x, note.y, note.text) for note in photo.engineer_notes] == [(9, 390, "damp")]


LOW = Exclude(((380, 200), (590, 200), (590, 260), (380, 260)))
NO_WIDE = Reject((((36, 60), (564, 60)),))


@pytest.mark.parametrize(
    ("edits", "row"),
    [
        ([Gauge((480, 230), 2), NO_STAIN], ""),
        ([NO_STAIN, Gauge((480, 230), 2)], ""),
        ([Gauge((480, 230), 2), LOW], ""),
        ([NO_STAIN], "wall,480,230,2,"),
        ([Gauge((480, 230), 2)], "wall,480,230,,x"),
    ],
)
def test_a_reading_counts_whatever_becomes_of_its_crack(survey, edits, row):
    (survey / "review.csv").write_text(f"photo,x,y,gauge_mm,reject\n{row}\n")
    photo = edited(survey, NO_WIDE, *edits)
    assert (photo.verdict, photo.worst().gauge_mm, photo.worst().only_gauged) == ("over", 2, True)


@pytest.mark.parametrize(
    "edit",
    [NO_WIDE, DRAWN, GAP, Split((200, 61)), LOW, Reject((((36, 60), (500, 60)),))],
    ids=lambda edit: type(edit).__name__,
)
def test_an_edit_changes_no_other_cracks_id_and_its_undo_brings_all_back(survey, edit):
    before = {crack.length_px: crack.id for crack in edited(survey).cracks}
    after = edited(survey, edit).cracks
    assert len(after) == len({crack.id for crack in after})
    assert len(same := [c for c in after if c.length_px in before]) >= 3
    assert all(before[crack.length_px] == crack.id for crack in same)
    undone = edited(survey, Undo(EditLog(survey).entries[-1].id))
    assert {crack.length_px: crack.id for crack in undone.cracks} == before


def test_ids_outlast_another_model_and_a_new_crack_takes_the_next(survey):
    before = edited(survey).cracks
    assert [crack.id for crack in before] == ["A1", "A2", "A3", "A4", "A5"]
    assert sorted(before, key=lambda crack: -crack.judged_width) == before
    other = np.roll(drawn([*FOUND[:-1], MISSED], 2), 2, axis=0)
    save(survey.parent / "masks/wall.png", other)
    after = {crack.id: crack.length_px for crack in edited(survey).cracks}
    kept = {c.id: c.length_px + 2 for c in before if c.distance_to(*STAIN[1]) > 5}
    assert after == pytest.approx(kept | {"A6": 273}, abs=4)


def test_a_note_starts_no_code_in_a_drawing(survey):
    edited(survey, Note((9, 390), "50%%d a^J\n0\nEOF \\U+00B0"))
    (text,) = ezdxf.readfile(survey / "drawings/wall.dxf").query("TEXT[layer=='NOTES']")
    assert text.plain_text().replace(" ", "") == r"50%%da^J\n0\nEOF\U+00B0"


def test_an_undo_can_be_undone(survey):
    edited(survey, NO_STAIN)
    assert not edited(survey, Undo(EditLog(survey).entries[-1].id)).rejected
    assert edited(survey, Undo(EditLog(survey).entries[-1].id)).rejected


def test_an_edit_that_finds_no_crack_says_so(survey):
    photo = edited(survey, Split((300, 250)), Join(((300, 250), (359, 140))))
    assert sum("changes nothing: no crack is there" in note for note in photo.notes) == 2


def test_a_review_speaks_of_the_mask_that_was_seen(survey):
    assert edited(survey, mark(survey)).reviewed
    save(survey.parent / "masks/wall.png", drawn(FOUND, 2))
    assert not edited(survey).reviewed


@pytest.mark.parametrize("cut", [1, 30])
def test_a_line_that_a_kill_cut_short_costs_no_other_edit(survey, cut):
    edited(survey, NO_STAIN, NO_JOINT)
    path = survey / "edits.jsonl"
    path.write_bytes(content := path.read_bytes()[:-cut])
    # The hidden copy follows only once a line is on the disk.
    (survey / ".crackbench-survey/edits.jsonl").write_bytes(content.splitlines(True)[0])
    assert len(edited(survey, DRAWN).rejected) == (2 if cut == 1 else 1)
    assert [json.loads(line)["edit"]["kind"] for line in path.open()][-1] == "add"


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n"])
def test_edits_are_read_and_kept_whatever_ends_their_lines(survey, line_end):
    edited(survey, NO_STAIN, NO_JOINT)
    path = survey / "edits.jsonl"
    path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    assert len(edited(survey, DRAWN).rejected) == 2 and len(EditLog(survey).entries) == 3


def test_two_writers_keep_each_others_edits(survey):
    first, second = EditLog(survey), EditLog(survey)
    for log, text in ((first, "a"), (second, "ż\u2028"), (first, "c")):
        log.append([Entry.of(Identity("w\udcff", "", ""), Note((0, 0), text))])
    assert [entry.edit.text for entry in first.entries] == ["a", "ż\u2028", "c"]
    assert first.entries == EditLog(survey).entries and first.entries[0].photo == "w\udcff"


@pytest.mark.parametrize("wrong", ['"mm":-1', '"mm":NaN', '"mm":"wide"', '"m":1', "]"])
def test_a_damaged_edit_is_refused_by_its_line(survey, wrong):
    edited(survey, NO_STAIN, Gauge((100, 140), 0.5))
    path = survey / "edits.jsonl"
    path.write_text(path.read_text().replace('"mm":0.5', wrong))
    with pytest.raises(CrackbenchError, match=r"edits\.jsonl, line 2, is no edit"):
        crackbench.measure(survey)
    assert (survey / "report.html").exists()


def test_a_training_set_holds_the_cracks_that_stand(survey):
    out = survey.parent / "set"
    with pytest.raises(CrackbenchError, match="is marked as reviewed"):
        crackbench.training_set(survey, out)
    hidden = Exclude(((350, 120), (600, 120), (600, 160), (350, 160)))
    edited(survey, NO_STAIN, NO_JOINT, DRAWN, hidden, mark(survey))
    assert crackbench.training_set(survey, out) == ["wall"]
    label, right = np.array(Image.open(out / "masks/wall.png")) > 0, drawn([*FOUND[:2], MISSED])
    assert (label & right).sum() / (label | right).sum() > 0.96
    assert np.array(Image.open(out / "images/wall.png"))[140, 370:550].min() > 120
