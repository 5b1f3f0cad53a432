"""Two gloo processes under torchrun, on 127.0.0.1."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from training_jobs import NETWORKS, SMALL, train

from crackbench import CrackbenchError
from crackbench.runs.store import RunStore

WITNESS = """

class Witness(Net):
    '''Notes what each process is shown, and the weights that it has then.'''

    def forward(self, x):
        if self.training and x.shape[0] == 3:
            with open(f"rank{os.environ['RANK']}.txt", "a") as file:
                print(float(x.sum()), float(self.layers[0].weight.detach().sum()), file=file)
        return self.layers(x)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_two_processes_share_each_batch_and_store_one_run_a_job(small_set, tmp_path):
    (tmp_path / "nets.py").write_text(NETWORKS + WITNESS)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        *(sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"),
        *("--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"),
        *("-m", "crackbench", "run", "--model", "nets.py:Witness", "--data", str(small_set)),
        *("--steps", "6", "--seeds", "2", "--device", "cpu", "--json"),
        *(f"--set={key}={value}" for key, value in (SMALL | {"batch_size": 6}).items()),
    ]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    result = subprocess.run(command, cwd=tmp_path, env=loopback, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert len(json.loads(result.stdout)["runs"]) == 2
    assert result.stderr.count("Training Witness, seed 0") == 1

    first, second = (np.loadtxt(tmp_path / f"rank{rank}.txt") for rank in (0, 1))
    assert first.shape == (12, 2) and (first[:, 0] != second[:, 0]).all()
    assert (first[:, 1] == second[:, 1]).all() and len(set(first[:, 1])) == 12
    store = RunStore(tmp_path / "runs")
    runs, problems = store.read_all()
    assert (len(runs), problems, store.unfinished()) == (2, [], [])
    assert runs[0].record["hardware"]["processes"] == 2
    for split in ("val", "test"):
        scored = [image.name for image in runs[0].evaluations(split)[0].images]
        assert scored == sorted(path.stem for path in (small_set / f"{split}_img").iterdir())


def test_a_batch_that_cannot_be_shared_is_refused(small_set, tmp_path, monkeypatch):
    monkeypatch.setattr("crackbench.engine.runtime.ranks.count", lambda: 3)
    monkeypatch.setattr("torch.distributed.init_process_group", lambda *_, **__: None)
    monkeypatch.setattr("torch.distributed.destroy_process_group", lambda: None)
    with pytest.raises(CrackbenchError, match=r"cannot share a batch of 4.*batch_size=6"):
        train(tmp_path, small_set)
