import json

import numpy as np
import pytest

from crackbench import CrackbenchError, load_model
from crackbench.inference.postprocessing import PostProcessing
from crackbench.io.records import write_json
from crackbench.io.writing import replacing
from crackbench.runs.evaluation import ScoredImage
from crackbench.runs.label_store import mask_fingerprint
from crackbench.runs.record import RunInfo
from crackbench.runs.store import PLAN, RunStore


def add(store, name):
    with store.working(name) as folder:
        info = RunInfo(name=name, kind="outside", post_processing=PostProcessing())
        write_json(folder / "run.json", info)
        assert folder not in store.folders()
        return store.publish(folder)


@pytest.mark.parametrize("name", ["../up", "_labels", ".hidden", "裂缝 v1.2", "=1+1", "x" * 300])
def test_any_name_is_kept_and_its_run_stays_inside(name, tmp_path):
    store = RunStore(tmp_path / "runs")
    run = add(store, name)
    assert store.folders() == [run.folder] and store.find(name).name == name


def test_work_that_fails_leaves_nothing_unless_training_had_begun(tmp_path):
    store = RunStore(tmp_path)
    for begun in (False, True):
        with pytest.raises(ZeroDivisionError), store.working("net") as folder:
            if begun:
                (folder / PLAN).write_text("{}")
            raise ZeroDivisionError
        assert (store.folders(), store.unfinished()) == ([], [folder] * begun)


def test_two_commands_cannot_work_in_one_folder(tmp_path):
    store = RunStore(tmp_path)
    with store.working("net") as folder:
        with pytest.raises(CrackbenchError, match="still training"), store.working("net", folder):
            pass
        assert folder.exists()


def test_damaged_and_newer_runs_are_named_and_the_rest_read(tmp_path):
    store = RunStore(tmp_path)
    whole, cut, newer = (add(store, name) for name in ("whole", "cut", "newer"))
    (cut.folder / "run.json").write_text('{"format": 1, "na')
    (newer.folder / "run.json").write_text(json.dumps(newer.record | {"format": 2}))
    runs, problems = store.read_all()
    assert runs == [whole]
    assert cut.folder.name in problems[0] and "Upgrade crackbench" in problems[1]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.json").write_text("old")
    with pytest.raises(OSError), replacing(tmp_path / "a.json") as draft:
        draft.write_text("ne")
        raise OSError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_label_is_kept_once_and_known_by_its_pixels_and_shape(tmp_path):
    labels, mask = RunStore(tmp_path).labels, np.eye(4, 6, dtype=bool)
    assert labels.add(mask) == labels.add(np.asfortranarray(mask))
    assert len(list(labels.folder.iterdir())) == 1
    assert np.array_equal(labels.read(mask_fingerprint(mask)), mask)
    assert mask_fingerprint(mask) != mask_fingerprint(mask.reshape(6, 4))


def test_an_image_name_cannot_lead_out_of_a_run(tmp_path):
    with pytest.raises(ValueError, match="out of the run"):
        ScoredImage("../../x", "x", "label", True)


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_damaged_run_is_not_passed_over_for_an_older_one(earlier, tmp_path):
    store = RunStore(tmp_path)
    *_, last = (add(store, "net") for _ in range(earlier + 1))
    (last.folder / "run.json").write_text("{")
    with pytest.raises(CrackbenchError, match=f"{last.folder.name} is not a whole run"):
        load_model("net", runs=tmp_path)


def test_an_older_damaged_run_does_not_hide_a_newer_one(tmp_path):
    (tmp_path / "net-20200101-120000-abcd").mkdir()
    run = add(store := RunStore(tmp_path), "net")
    assert store.find("net") == run
