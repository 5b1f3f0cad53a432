import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_jobs import stored, train

from crackbench import CrackbenchError


def test_tensorboard_shows_the_runs_own_curves_and_the_job_stays_the_same(small_set, tmp_path):
    charted = {"vis_backends": [{"type": "TensorboardVisBackend"}]}
    (run,) = train(tmp_path, small_set, overrides=charted, steps=50).runs
    events = EventAccumulator(str(run.folder / "vis_data")).Reload()
    (point,), (own,) = events.Scalars("val/crack_error"), stored(run, "curves.json")["val"]
    assert (point.step, point.value) == (50, pytest.approx(own["value"]))
    assert events.Scalars("loss")
    assert train(tmp_path, small_set, steps=50, resume=True).runs == [run]


def test_a_back_end_that_does_not_exist_gets_a_message(small_set, tmp_path):
    with pytest.raises(CrackbenchError, match="vis_backends cannot be opened"):
        train(tmp_path, small_set, overrides={"vis_backends": [{"type": "Tensorbored"}]})
