"""Windows, GPUs and containers, by mocks."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from multiprocessing import reduction
from types import SimpleNamespace

import loky
import mmengine.runner.runner
import numpy as np
import psutil
import pytest
import torch
from built_models import batch, built
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from torch.overrides import TorchFunctionMode
from training_jobs import NETWORKS, stored, train, weights

import crackbench
from crackbench import CrackbenchError, parallel
from crackbench.data.load import load_data
from crackbench.data.sampling.crops import CropSource
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime import Hardware, check_device, hardware
from crackbench.engine.training import dry_run, loop_hooks, training
from crackbench.engine.training.batches import Batches
from crackbench.engine.training.optimiser import spread_over
from crackbench.plugins import Pipeline

GPU = Hardware(torch.device("cuda:0"))


def test_training_needs_no_compiler(small_set, tmp_path, monkeypatch):
    def collect_env():
        raise RuntimeError("Microsoft Visual C++ 14.0 or greater is required")

    monkeypatch.setattr(mmengine.runner.runner, "collect_env", collect_env)
    assert train(tmp_path, small_set, steps=1, test=False).runs[0].info.steps == 1


def test_a_chinese_name_prints_into_a_pipe_under_windows_1252(small_set, tmp_path):
    shutil.copytree(small_set / "test_lab", labels := tmp_path / "labels")
    words = ["score", labels, labels, "--name", "裂缝", "--runs", tmp_path / "runs"]
    for command in (words, ["leaderboard", *words[-2:]]):
        printed = subprocess.check_output(
            [sys.executable, "-m", "crackbench", *command],
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        )
    assert "裂缝" in printed.decode()


def old_driver():
    raise RuntimeError("The NVIDIA driver on your system is too old (found version 12020). Please")


@pytest.mark.parametrize(
    ("built_for_cuda", "cuda", "reason"),
    [
        (True, dict(is_available=lambda: False, init=old_driver), r"too old \(found version 12020"),
        (True, dict(get_device_capability=lambda _: (7, 0)), "Tesla V100 is too old"),
        (
            True,
            dict(get_device_capability=lambda _: (12, 0), get_arch_list=lambda: ["sm_86", "sm_90"]),
            "is too new",
        ),
        (False, dict(is_available=lambda: False), "for CPUs only"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_explained(built_for_cuda, cuda, reason, monkeypatch, caplog):
    usual = dict(
        is_available=lambda: True,
        device_count=lambda: int(built_for_cuda),
        get_arch_list=lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"],
        get_device_name=lambda _: "Tesla V100",
    )
    for name, function in (usual | cuda).items():
        monkeypatch.setattr(torch.cuda, name, function)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built_for_cuda)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    with pytest.raises(
        CrackbenchError, match=rf"(?s){reason}.*pip install .* --index-url"
    ) as error:
        Hardware.choose("cuda")
    check_device("cpu")
    assert not caplog.text
    check_device(None)
    assert f"Training on the CPU. {error.value}" in caplog.text
    assert Hardware.choose(None).device.type == "cpu"


def test_mps_is_taken_when_asked_for_and_marked_as_untried(monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    check_device("mps")
    assert "untried" in caplog.text
    with (chosen := Hardware.choose("mps")).in_use():
        assert list(chosen.describe().values())[:2] == ["mps", "float32"]
    assert Hardware.choose(None).device.type != "mps"


@pytest.mark.parametrize(
    ("cores", "processes", "shared_mb", "memory_gb", "expected"),
    [
        (32, 1, 999, 64, 12),
        (32, 8, 999, 64, 3),
        (4, 1, 999, 64, 3),
        (32, 1, 64, 64, 2),
        (16, 1, 999, 5, 5),
    ],
)
def test_workers_fit_the_cores_and_the_memory(
    cores, processes, shared_mb, memory_gb, expected, tmp_path, monkeypatch
):
    (tmp_path / "limit").write_text(str(memory_gb << 30))
    monkeypatch.setattr(hardware, "MEMORY_LIMITS", [tmp_path / "absent", tmp_path / "limit"])
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=99 << 30))
    monkeypatch.setattr(loky, "cpu_count", lambda: cores)
    monkeypatch.setattr(hardware, "SHARED_MEMORY", tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=shared_mb << 20))
    for name in ("WORLD_SIZE", "LOCAL_WORLD_SIZE", "RANK", "LOCAL_RANK", "MASTER_ADDR"):
        monkeypatch.setenv(name, str(processes))
    assert GPU.workers("auto", batch_bytes=8 << 20) == expected


def test_on_a_gpu_one_thread_scores_all_tiles_in_exact_float32(monkeypatch):
    seen, predictor = set(), Predictor(torch.nn.Identity().eval(), Hardware(torch.device("cpu")))

    def score(photo):
        seen.add((threading.current_thread(), torch.backends.cudnn.allow_tf32))
        return photo[..., 0]

    monkeypatch.setattr(Hardware, "is_cuda", True)
    monkeypatch.setattr(predictor._scorer, "forward", score)
    for _ in range(3):
        list(parallel.map_in_order(predictor, [np.zeros((4, 4, 3), np.uint8)] * 8))
    assert [is_rounded for _, is_rounded in seen] == [False] and torch.backends.cudnn.allow_tf32


def test_the_clipping_factors_take_each_gradients_shape_and_layout():
    gradients = [torch.ones(3), torch.ones(2, 4, 3, 3).to(memory_format=torch.channels_last)]
    factors = spread_over(gradients, torch.tensor([0.5, 0.25]))
    assert [each.stride() for each in factors] == [each.stride() for each in gradients]
    assert [each.unique().tolist() for each in factors] == [[0.5], [0.25]]


def test_workers_are_sent_no_samples_and_end_with_their_job(small_set, tmp_path, monkeypatch):
    """A start lasts until the worker has read what does not fit in a pipe's 64 kB."""
    crops = CropSource(load_data([small_set]).train * 2000, 64, tmp_path)
    batches, sent, dump = Batches(crops, Pipeline({}), 2, 0, skeletons=True), [], reduction.dump

    def measured(content, file):
        dump(content, file)
        sent.append(file.tell())

    monkeypatch.setattr(reduction, "dump", measured)
    before = set(multiprocessing.active_children())
    with batches.loader(range(3, 99), 2, tmp_path, pinned=False) as loader:
        workers = set(multiprocessing.active_children()) - before
        torch.testing.assert_close(next(iter(loader)), batches[3])
    assert len(workers) == 2 and not any(each.is_alive() for each in workers)
    assert 0 < max(sent) < 64_000


def test_a_script_with_no_main_guard_trains_its_own_class_with_workers(small_set, tmp_path):
    call = f"crackbench.run(model=Net, data={str(small_set)!r}, steps=2, overrides=settings)"
    lines = ["import crackbench", "settings = dict(crop_size=64, workers=1)", call, "print('end')"]
    (tmp_path / "train.py").write_text("\n".join([NETWORKS, *lines]))
    assert subprocess.check_output([sys.executable, "train.py"], cwd=tmp_path).split() == [b"end"]
    assert len(list(tmp_path.glob("runs/*Net*/model.onnx"))) == 1


def test_skeletons_from_the_loader_give_the_loss_of_those_found_in_the_step(small_set, tmp_path):
    model = built("hairline_tiny")[0].eval()
    crops = CropSource(load_data([small_set]).train, 64, tmp_path)
    given = Batches(crops, Pipeline({}), 4, 0, skeletons=True)[0]
    found = {name: given[name] for name in batch()}
    losses = [
        model.parse_losses(model(**model.data_preprocessor(data, True), mode="loss"))[0].item()
        for data in (given, found, found | {"skeletons": given["masks"]})
    ]
    assert losses[0] == losses[1] != losses[2]


@pytest.mark.parametrize(
    ("free_gb", "crops_per_epoch", "expected"),
    [
        (80, 10_000, 64),
        (4, 10_000, 32),
        (1, 10_000, 8),
        (0.1, 10_000, 2),
        (80, 400, 16),
        (80, 9, 8),
    ],
)
def test_an_automatic_batch_follows_the_card_and_the_set(
    free_gb, crops_per_epoch, expected, monkeypatch
):
    monkeypatch.setattr(dry_run, "free_bytes", lambda _: free_gb * 1e9)
    assert dry_run.fitting_batch(80e6, crops_per_epoch, GPU) == expected


class Readings(TorchFunctionMode, Hook):
    """Counts, by step, the calls that fetch a tensor's values."""

    priority, by_step = "HIGHEST", None

    def __torch_function__(self, function, types, args=(), kwargs=None):
        fetching = ("item", "tolist", "numpy", "cpu", "__float__", "__int__", "__bool__")
        if Readings.by_step and getattr(function, "__name__", "") in fetching:
            Readings.by_step[-1] += 1
        return function(*args, **kwargs or {})

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        Readings.by_step.append(0)


def test_the_loop_reads_from_the_device_only_every_ten_steps(small_set, tmp_path, monkeypatch):
    monkeypatch.setitem(HOOKS.module_dict, "Readings", Readings)
    monkeypatch.setattr(Readings, "by_step", [])
    settings = {"custom_hooks": [{"type": "Readings"}], "ema": 0.9, "crop_size": 64}
    settings |= {"model.backbone.pretrained": False, "batch_size": 2}
    monkeypatch.setattr("crackbench.api.jobs.finish", lambda *_, **__: sys.exit())
    with Readings(), pytest.raises(SystemExit):
        crackbench.run("hairline_tiny", data=small_set, steps=12, overrides=settings, runs=tmp_path)
    assert [step for step, count in enumerate(Readings.by_step, 1) if count] == [1, 10, 12]


def test_a_resume_in_float16_gives_the_weights_of_an_unbroken_run(small_set, tmp_path, monkeypatch):
    monkeypatch.setattr(Hardware, "choose", lambda *_: Hardware(torch.device("cpu"), torch.float16))
    # So high a scale overflows, and is halved at each of the first steps.
    monkeypatch.setattr(torch, "GradScaler", partial(torch.GradScaler, init_scale=2.0**24))
    monkeypatch.setattr(loop_hooks, "CHECKPOINT_SECONDS", 0)
    options = dict(overrides={"batch_size": 2, "model.backbone.width": 2}, steps=16, test=False)
    (whole,) = train(tmp_path, small_set, "Stoppable", runs=tmp_path / "a", **options).runs
    monkeypatch.setenv("STOP", "12")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, small_set, "Stoppable", **options)
    monkeypatch.setenv("STOP", "5")  # it would be reached by a start from the beginning
    (resumed,) = train(tmp_path, small_set, "Stoppable", resume=True, **options).runs
    assert weights(resumed) == weights(whole)


def test_a_resume_keeps_the_automatic_batch(small_set, tmp_path, monkeypatch):
    options = dict(overrides={"batch_size": "auto"}, steps=3, test=False)
    monkeypatch.setattr(training, "fitting_batch", lambda *_: 2)
    monkeypatch.setenv("STOP", "1")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, small_set, "Stoppable", **options)
    monkeypatch.undo()
    (resumed,) = train(tmp_path, small_set, "Stoppable", resume=True, **options).runs
    (fresh,) = train(tmp_path, small_set, "Stoppable", **options).runs
    assert [stored(run, "config.json")["batch_size"] for run in (resumed, fresh)] == [2, 8]
