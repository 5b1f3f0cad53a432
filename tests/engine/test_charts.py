import io

import numpy as np
import pytest
from mmengine.registry import VISBACKENDS
from mmengine.visualization import LocalVisBackend
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_jobs import stored, train

from crackbench import CrackbenchError
from crackbench.report.overlays import FOUND, MISSED


def test_tensorboard_shows_the_runs_curves_and_test_results_and_the_job_stays_the_same(
    small_set, tmp_path
):
    charted = {"vis_backends": [{"type": "TensorboardVisBackend"}]}
    outcome = train(tmp_path, small_set, overrides=charted, steps=50)
    (run,), (row,) = outcome.runs, outcome.leaderboard.boards[0].rows
    events = EventAccumulator(str(run.folder / "vis_data")).Reload()
    (point,), (own,) = events.Scalars("val/crack_error"), stored(run, "curves.json")["val"]
    assert (point.step, point.value) == (50, pytest.approx(own["value"]))
    assert events.Scalars("loss")
    (point,) = events.Scalars("test/walls/dice")
    assert (point.step, point.value) == (50, pytest.approx(row.metrics["dice"]))
    assert set(events.Tags()["images"]) == {
        f"test-walls-{each}.png" for each in ("best", "median", "worst")
    }
    (image,) = events.Images("test-walls-worst.png")
    pixels = np.asarray(Image.open(io.BytesIO(image.encoded_image_string))).reshape(-1, 3)
    colours = {f"#{bytes(pixel).hex()}" for pixel in pixels}
    assert colours & {FOUND, MISSED} and len(colours) > 20  # the label, over the photo
    assert train(tmp_path, small_set, steps=50, resume=True).runs == [run]


def test_a_back_end_that_does_not_exist_gets_a_message(small_set, tmp_path):
    with pytest.raises(CrackbenchError, match="vis_backends cannot be opened"):
        train(tmp_path, small_set, overrides={"vis_backends": [{"type": "Tensorbored"}]})


def test_a_tracker_that_fails_at_the_end_costs_no_run_and_its_password_is_not_stored(
    small_set, tmp_path, monkeypatch, caplog
):
    class Failing(LocalVisBackend):
        def __init__(self, save_dir, uri):
            super().__init__(save_dir)
            self.uri = uri

        def add_image(self, *_):
            raise ConnectionError(f"{self.uri} is gone")

    monkeypatch.setitem(VISBACKENDS.module_dict, "Failing", Failing)
    backend = {"type": "Failing", "uri": "db://ada:hunter2@tracker"}
    (run,) = train(tmp_path, small_set, overrides={"vis_backends": [backend]}, steps=1).runs
    assert "Failing may lack some results" in caplog.text and "hunter2" not in caplog.text
    stored_bytes = b"".join(path.read_bytes() for path in run.folder.rglob("*") if path.is_file())
    assert b"db://***@tracker" in stored_bytes and b"hunter2" not in stored_bytes
