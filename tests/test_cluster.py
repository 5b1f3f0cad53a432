"""Real worker processes on 127.0.0.1, against the same work done here."""

import os
import socket
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from distributed import LocalCluster, get_worker
from revisits import bare_wall, photographed, surveyed, winding
from scored_files import two_folders
from surveyed_files import walls
from training_jobs import NETWORKS, SMALL, train, weights

import crackbench
from crackbench import CrackbenchError, Metric
from crackbench.cluster import each_anywhere, map_anywhere, may_use_cluster
from crackbench.plugins.registry import registry
from crackbench.runs.store import RunStore

LOCAL = "127.0.0.1:0"
PLUGIN = """
import os

from crackbench import Augmentation, Metric, hookimpl


def die_once(file):
    '''The first worker to find the file is killed.'''
    try:
        os.remove(file)
    except FileNotFoundError:
        return
    os._exit(9)


def area(pair):
    die_once("fatal-metric")
    return int(pair.prediction.mask.sum())


def darken(photo, mask, rng):
    return photo // 2, mask


@hookimpl
def crackbench_metrics():
    return [Metric("area", area, higher_is_better=False, default=False)]


@hookimpl
def crackbench_augmentations():
    return [Augmentation("darken", darken)]
"""
MORTAL = """

class Mortal(Net):
    def forward(self, x):
        if self.training and int(self.layers[1].num_batches_tracked) == 70:
            __import__("far_plugin").die_once("fatal-step")
        return self.layers(x)
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A scheduler with two workers. They and this process have a plugin installed."""
    site = tmp_path_factory.mktemp("site")
    (info := site / "far_plugin-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: far-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[crackbench]\nfar = far_plugin\n")
    (site / "far_plugin.py").write_text(PLUGIN)
    threads = torch.get_num_threads()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        registry.cache_clear()
        torch.set_num_threads(1)
        with LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=LOCAL,
            worker_dashboard_address=LOCAL,
            local_directory=str(site),
        ) as cluster:
            yield cluster.scheduler_address
    torch.set_num_threads(threads)
    sys.modules.pop("far_plugin", None)
    registry.cache_clear()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Relative paths mean this folder, which is not the workers'."""
    monkeypatch.chdir(tmp_path)


def test_scores_equal_the_local_ones_though_a_worker_dies(address):
    sides = two_folders(Path(), widths=(2, 4, 6, 8, 10, 12, 4, 6, 8))
    here = crackbench.score(*sides, metrics=["default", "area"])
    Path("fatal-metric").touch()
    there = crackbench.score(*sides, metrics=["default", "area"], name="far", cluster=address)
    assert not Path("fatal-metric").exists()
    assert there.to_json()["per_image"] == here.to_json()["per_image"]
    assert there.metrics == here.metrics and there.metrics["area"] == pytest.approx(6000 / 9)
    (row,) = crackbench.leaderboard().to_json()["boards"][0]["rows"]
    assert row["metrics"]["dice"] == here.metrics["dice"]


def test_the_work_is_done_in_other_processes(address):
    process = Metric("process", lambda pair: os.getpid(), higher_is_better=None)
    scores = crackbench.score(*two_folders(Path()), metrics=[process], cluster=address)
    assert os.getpid() not in scores.values["process"]


@pytest.mark.parametrize("masks", [True, False])
def test_a_survey_equals_the_local_one_and_knows_its_files(address, masks, small_set, caplog):
    photos = walls(Path("masks"), "abc") if masks else small_set / "test_img"
    Path("bad.png").write_text("not a picture")
    options = dict(masks=masks, mm_per_px=0.05, limits=0.3)
    here = crackbench.measure([photos, "bad.png"], out="here", **options)
    caplog.clear()
    there = crackbench.measure([photos, "bad.png"], out="there", cluster=address, **options)
    assert "bad.png" in caplog.text
    assert there.to_json()["photos"] == here.to_json()["photos"]
    assert Path("there/cracks.csv").read_bytes() == Path("here/cracks.csv").read_bytes()
    assert crackbench.measure([photos, "bad.png"], out="there", **options).photos


def test_maps_and_changes_equal_the_local_ones(address):
    rng = np.random.default_rng(0)
    wall, line = bare_wall(rng, (360, 680)), winding(rng, (60, 180), (620, 180), 3)
    photographed(Path(), rng, wall, [line], [(0, 0, 420, 360), (260, 0, 420, 360)], tilt=0)
    surveyed(Path(), out="first", cluster=address)
    here, there = (surveyed(Path(), previous="first", cluster=each) for each in (None, address))
    assert there.maps == here.maps and there.changes["compared"] > 500


def test_a_training_goes_on_from_its_checkpoint_when_its_worker_dies(address, small_set, caplog):
    Path("nets.py").write_text(NETWORKS + MORTAL)
    overrides = SMALL | {"augmentations.darken": {}}
    options = dict(model="nets.py:Mortal", data=small_set, overrides=overrides, device="cpu")
    here = crackbench.run(runs="here", steps=100, seeds=2, **options).runs
    Path("fatal-step").touch()
    with caplog.at_level("INFO", "crackbench"):
        there = crackbench.run(runs="there", steps=100, seeds=2, cluster=address, **options).runs
    assert "resuming from step" in caplog.text
    assert list(map(weights, there)) == list(map(weights, here))
    assert len(RunStore("there").folders()) == 2 and not RunStore("there").unfinished()


def test_a_search_gives_each_worker_a_trial(address, small_set):
    Path("nets.py").write_text(NETWORKS)
    options = dict(model="nets.py:Net", data=small_set, overrides=SMALL, steps=20, time="1h")
    here = crackbench.tune(runs="here", trials=2, **options).search.trials
    there = crackbench.tune(runs="there", trials=3, cluster=address, **options).search.trials
    assert [(t.changes, t.figures) for t in there[:2]] == [(t.changes, t.figures) for t in here]
    assert (there[2].parent, there[2].state) == (0, "finished")
    assert there[2].changes != there[1].changes


def test_jobs_go_to_workers_that_join_later():
    def wait_for_the_others(number):
        Path(f"began{number}").touch()
        deadline = time.monotonic() + 60
        while len(list(Path().glob("began*"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        return os.getpid()

    @may_use_cluster
    def spread(cluster):
        return list(each_anywhere(wait_for_the_others, range(6)))

    def grow():
        while not Path("began0").exists():
            time.sleep(0.01)
        cluster.scale(3)

    local = dict(host="127.0.0.1", dashboard_address=LOCAL, worker_dashboard_address=LOCAL)
    with LocalCluster(n_workers=1, threads_per_worker=8, **local) as cluster:
        threading.Thread(target=grow, daemon=True).start()
        assert len(set(spread(cluster=cluster.scheduler_address))) == 3


def test_a_class_from_python_travels_to_the_workers(address, small_set):
    scope = {"__name__": "__main__"}
    exec(NETWORKS, scope)
    options = dict(model=scope["Viewing"], data=small_set, overrides=SMALL, steps=2, test=False)
    (here,) = crackbench.run(runs="here", **options).runs
    options["overrides"] = SMALL | {"workers": 1}  # as on a GPU
    (there,) = crackbench.run(runs="there", cluster=address, **options).runs
    assert (there.info.job, weights(there)) == (here.info.job, weights(here))


def test_a_fault_on_a_worker_arrives_as_its_message(address, small_set, tmp_path):
    with pytest.raises(CrackbenchError, match="ends in a sigmoid"):
        train(tmp_path, small_set, "Probabilities", cluster=address)


def test_a_module_that_the_workers_lack_is_named(address, tmp_path, monkeypatch):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "only_here.py").write_text("def one(pair): return 1")
    monkeypatch.syspath_prepend(tmp_path / "own")
    metric = Metric("one", __import__("only_here").one, higher_is_better=None)
    with pytest.raises(CrackbenchError, match=r"lacks a module .*only_here"):
        crackbench.score(*two_folders(Path()), metrics=[metric], cluster=address)


def test_an_address_with_no_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr("crackbench.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent, pytest.raises(CrackbenchError, match="No Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        crackbench.score("a", "b", cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_a_worker_starts_nothing_more_once_its_command_has_gone(address):
    def wait_to_be_cancelled(number):
        if number >= 3:
            Path(f"began{number}").touch()
        task = get_worker().state.tasks[get_worker().get_current_task()]
        while number >= 3 and task.state != "cancelled":
            time.sleep(0.01)

    @may_use_cluster
    def interrupted(cluster):
        for _ in map_anywhere(wait_to_be_cancelled, range(24)):  # in shares of three
            while not list(Path().glob("began*")):
                time.sleep(0.01)
            return

    interrupted(cluster=address)
    crackbench.score(*two_folders(Path()), cluster=address)
    assert {int(path.name[5:]) % 3 for path in Path().glob("began*")} == {0}
