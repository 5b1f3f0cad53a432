"""Tables and painted masks reach the log, and nothing in the log is lost without a word."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from scored_files import save
from surveyed_files import concrete, rows_of, stroke, three_cracks

import crackbench
from crackbench.inspection.corrections import EditLog, Entry, Gauge, Identity, Note, Reviewed, Undo

TABLE, LOG = Path("survey/review.csv"), Path("survey/edits.jsonl")


@pytest.fixture(autouse=True)
def survey(command):
    for seed, name in enumerate("ab"):
        save(Path(f"photos/{name}.png"), concrete(three_cracks(), seed))
    return command("photos --mm-per-px 0.05 --limits 0.3 --out survey")


def fill(crack, **cells):
    rows = [row | cells if row["id"] == crack else row for row in rows_of(TABLE)]
    with TABLE.open("w", newline="") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(rows)


def on_page(edit):
    photo = crackbench.read_survey("survey").photos[0]
    entry = Entry.of(Identity(photo.name, photo.sha256, photo.pixels), edit)
    EditLog(Path("survey")).append([entry])


def readings():
    photos = crackbench.measure("survey").photos
    return {(p.name, c.id): c.gauge_mm for p in photos for c in p.cracks if c.gauge_mm}


def test_a_cell_is_imported_once_follows_changes_and_is_undone_by_emptying_it():
    for typed, expected in (("0.35", 0.35), ("0.53", 0.53), ("", None), ("0.35", 0.35)):
        fill("B2", gauge_mm=typed)
        assert readings().get(("b", "B2")) == expected
        logged = LOG.read_bytes()
        assert readings().get(("b", "B2")) == expected and LOG.read_bytes() == logged


def test_a_reading_outlasts_its_table_and_the_empty_one_that_follows():
    fill("A2", gauge_mm="0.4")
    readings()
    TABLE.unlink()
    readings()
    fill("A3", gauge_mm="0.1")
    assert readings() == {("a", "A2"): 0.4, ("a", "A3"): 0.1}


def test_a_row_that_was_undone_on_the_page_stays_undone():
    fill("A2", gauge_mm="0.4")
    readings()
    on_page(Undo(EditLog(Path("survey")).entries[-1].id))
    assert not readings() and not readings()


def test_a_reading_in_the_table_replaces_one_from_the_page_at_that_spot():
    row = rows_of(TABLE)[1]
    on_page(Gauge((float(row["x"]) + 2, 100), 0.9))
    fill("A2", gauge_mm="0.25")
    assert readings() == {("a", "A2"): 0.25}


def test_a_note_from_the_page_leaves_a_rejection_from_the_table():
    fill("A1", reject="x")
    crackbench.measure("survey")
    on_page(Note((100, 40), "a joint"))
    (rejected,) = crackbench.measure("survey").photos[0].rejected
    assert (rejected.id, rejected.note) == ("A1", "a joint")


@pytest.mark.parametrize("rows", ["by id", "by name"])
def test_corrections_follow_their_pixels_through_new_names_and_a_caption(rows):
    on_page(Gauge((100, 160), 0.7))
    fill("B2", gauge_mm="0.4")
    if rows == "by name":
        TABLE.write_text("photo,crack,gauge_mm\nb,2,0.4")
    Path("photos/b.png").rename("photos/c.png")
    (caption := PngInfo()).add_text("Description", "Pier 2")
    Image.open("photos/a.png").save("photos/b.png", pnginfo=caption)
    Path("photos/a.png").unlink()
    for _ in range(2):
        assert readings() == {("b", "A3"): 0.7, ("c", "B2"): 0.4}


@pytest.mark.parametrize("row", ["a,B1,,,x,", "a,B1,100,160,,0.9"])
def test_a_row_whose_id_is_of_another_photo_changes_neither(row):
    TABLE.write_text(f"photo,id,x,y,reject,gauge_mm\n{row}")
    with pytest.raises(crackbench.CrackbenchError, match="names a, but has an id of b"):
        crackbench.measure("survey")
    assert not EditLog(Path("survey")).entries


def test_a_renamed_photo_does_not_lose_its_row_of_the_photo_table():
    Path("t.csv").write_text("photo,mm_per_px\na,0.2\nb,")
    before = crackbench.measure("survey", table="t.csv").photos[0].cracks[0].judged_width
    Path("photos/a.png").rename("photos/a north.png")
    with pytest.raises(crackbench.CrackbenchError, match="a is now called a north"):
        crackbench.measure("survey")
    Path("t.csv").write_text("photo,mm_per_px\na north,0.2\nb,")
    assert crackbench.measure("survey").photos[0].cracks[0].judged_width == before


def test_points_that_lie_in_no_photo_leave_the_remembered_scale():
    with pytest.raises(crackbench.CrackbenchError, match="points lie in no photo"):
        crackbench.measure("survey", points=(0, 0, 9000, 0, 100))
    assert {photo.verdict.name for photo in crackbench.measure("survey").photos} == {"OVER"}


def test_a_copy_of_a_photo_counts_once_or_is_pointed_out(caplog):
    length = crackbench.measure("survey").totals["length"]
    shutil.copy("photos/a.png", "photos/copy.png")
    assert crackbench.measure("survey").totals["length"] == pytest.approx(length, rel=1e-3)
    crackbench.measure("survey", separate=True)
    assert "count again in the totals: copy" in caplog.text


def test_of_two_files_with_the_same_pixels_only_the_one_that_was_edited_changes():
    on_page(Gauge((100, 160), 0.7))
    shutil.copy("photos/a.png", "photos/0.png")
    crackbench.measure("survey", separate=True)
    assert readings() == {("a", "A3"): 0.7}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("photo,crack,reject\nroof,1,x", "not in the survey"),
        ("photo,crack,note\na,9,damp", "names a crack that its photo lacks"),
        ("photo,x,y,reject\na,280,10,x", "has no crack at x and y"),
        ("photo,x,y,gauge_mm\na,900,10,1", "outside its photo"),
        ("photo,id,gauge_mm\na,A1,\nb,A1,1", "has an id of a"),
    ],
)
def test_a_row_that_cannot_be_placed_stops_the_command(rows, message, command, survey):
    TABLE.write_text(rows)
    assert message in command("survey", status=1)
    assert crackbench.read_survey("survey").to_json() == survey


@pytest.mark.parametrize("loss", ["deleted", "emptied", "renamed", "a conflicting copy"])
def test_a_log_that_has_lost_entries_stops_the_command_until_they_are_back(loss, command):
    on_page(Gauge((100, 160), 0.7))
    whole, other = LOG.read_text(), Path("survey/edits (conflicted copy).jsonl")
    if loss == "a conflicting copy":
        other.write_text(whole := whole + whole.replace('"id":"', '"id":"0').replace("0.7", "0.8"))
    elif loss == "emptied":
        LOG.write_text("")
    else:
        LOG.unlink() if loss == "deleted" else LOG.rename(other)
    assert "edits.jsonl lacks 1 correction" in command("survey --overwrite --fresh", status=1)
    with LOG.open("a") as file:
        file.write(whole)
    assert readings() == {("a", "A3"): 0.8 if loss == "a conflicting copy" else 0.7}


def paint(name):
    """Erase the wide crack and the middle of the next, and paint one that the model missed."""
    mask = (three_cracks() & (np.arange(200) > 70)[:, None]) | stroke(5, (285, 10), (285, 190))
    mask[90:110, 130:150] = False
    save(Path(f"survey/masks/{name}.png"), mask)
    return mask


def test_what_is_painted_is_added_and_what_is_erased_is_rejected():
    paint("a")
    photo = crackbench.measure("survey").photos[0]
    assert sorted(c.length_px for c in photo.cracks) == pytest.approx([92, 93, 185, 201], abs=3)
    assert [c.judged_at.x for c in photo.cracks if c.added] == [285]
    assert photo.rejected[0].id == "A1" and photo.mask_source == "corrected"


def test_a_painted_mask_outlasts_new_names_overwriting_and_another_model():
    mask = paint("a")
    Path("photos/b.png").unlink()
    Path("photos/a.png").rename("photos/b.png")
    for model in ("one", "two"):
        assert crackbench.measure("survey", overwrite=True, model=model).photos[0].rejected
        assert [path.name for path in Path("survey/masks").iterdir()] == ["b.png"]
        assert np.array_equal(np.array(Image.open("survey/masks/b.png")) > 0, mask)


def test_a_painted_mask_of_another_size_is_refused_and_kept(command):
    save(Path("survey/masks/a.png"), three_cracks()[::2, ::2])
    assert "Save it at the photo's size" in command("survey --overwrite", status=1)
    assert Image.open("survey/masks/a.png").size == (150, 100)


def test_a_training_set_has_what_was_painted_since_the_last_run():
    on_page(Reviewed("any"))
    mask = paint("a")
    assert crackbench.training_set("survey", "set") == ["a"]
    label = np.array(Image.open("set/masks/a.png")) > 0
    assert (label & mask).sum() / (label | mask).sum() > 0.97
