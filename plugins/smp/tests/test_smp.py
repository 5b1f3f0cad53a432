import json
import os
import shutil
import subprocess
import sysconfig

import pytest
import timm
import torch
from crackbench_smp import DECODERS
from crackbench_smp.network import SmpNetwork
from safetensors.torch import load_file, save_file

import crackbench

ENCODER = "tu-resnet18.a1_in1k"
TINY = "--data cracks --steps 2 --set crop_size=64 --set batch_size=2 --set workers=0 --json"


@pytest.fixture
def command(tmp_path):
    """Run the installed command beside a small set, where no weights can be downloaded."""
    crackbench.data_generate(tmp_path / "cracks", count=12, size=64)
    program = shutil.which("crackbench", path=sysconfig.get_path("scripts"))
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    return lambda line: subprocess.run(
        [program, *line.split()], cwd=tmp_path, env=offline, capture_output=True, text=True
    )


def test_each_model_trains_from_its_weights_and_is_rebuilt_without_them(command, tmp_path):
    start = timm.create_model("resnet18").state_dict()
    start["conv1.weight"] += 1  # far from where any random start lies
    save_file(start, tmp_path / "start.safetensors")
    models = " ".join(DECODERS)
    result = command(f"run {models} {TINY} --set model.backbone.weights=start.safetensors")
    assert result.returncode == 0, result.stderr
    runs = json.loads(result.stdout)["runs"]
    assert [run["name"] for run in runs] == list(DECODERS)
    assert len({run["parameters"] for run in runs}) == len(runs)
    for run in runs:
        assert run["pretrained"] and (tmp_path / run["folder"] / "model.onnx").is_file()
        weights = load_file(tmp_path / run["folder"] / "weights.safetensors")
        moved = weights["backbone.network.encoder.model.conv1.weight"] - start["conv1.weight"]
        assert 0 < moved.abs().max() < 0.05

    (tmp_path / "start.safetensors").unlink()
    (exported := tmp_path / runs[0]["folder"] / "model.onnx").unlink()
    result = command(f"export {runs[0]['run']}")
    assert result.returncode == 0, result.stderr
    assert exported.is_file()


def test_weights_that_cannot_be_downloaded_stop_the_run_with_a_short_message(command):
    result = command(f"run smp_unet_r18 {TINY}")
    assert result.returncode == 1
    assert "--set model.backbone.pretrained=False" in result.stderr
    assert "Training" not in result.stderr and "Traceback" not in result.stderr


def test_a_random_start_reads_no_weights():
    network = SmpNetwork("Linknet", ENCODER, pretrained=False, weights="lost.safetensors")
    (logits,) = network(torch.zeros(2, 3, 64, 96))
    assert logits.shape == (2, 1, 64, 96)


@pytest.mark.parametrize("name", ["start.pth", "start.safetensors"])
def test_a_pickle_is_refused_under_any_name(name, tmp_path):
    torch.save(timm.create_model("resnet18").state_dict(), tmp_path / "pickle")
    file = (tmp_path / "pickle").rename(tmp_path / name)
    with pytest.raises(crackbench.CrackbenchError, match="could not be loaded"):
        SmpNetwork("Unet", ENCODER, pretrained=True, weights=str(file))


@pytest.mark.parametrize("encoder", ["resnet18", "tu-no_such_network"])
def test_only_timm_encoders_are_taken(encoder):
    with pytest.raises(crackbench.CrackbenchError, match="not a timm encoder"):
        SmpNetwork("Unet", encoder, pretrained=False)
