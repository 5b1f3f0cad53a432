import copy
import os
from pathlib import Path

import mmseg
import numpy as np
import pytest
import timm
import torch
from built_models import CPU, NARROWED, batch, built
from safetensors.torch import save_file
from torch import nn

from crackbench import CrackbenchError, load_model
from crackbench.engine.export.export import export_onnx
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime.depthwise import DepthwiseConv2d, speed_up_depthwise
from crackbench.engine.runtime.hardware import Hardware
from crackbench.engine.training.dry_run import dry_run, fit_tiling
from crackbench.engine.training.optimiser import build_optimiser
from crackbench.inference import Metadata
from crackbench.inference.postprocessing import PostProcessing
from crackbench.plugins.registry import registry


@pytest.mark.parametrize("name", registry().models)
def test_every_model_trains_exports_and_predicts_at_an_odd_size(name, tmp_path, caplog):
    model, settings = built(name, NARROWED.get(name))
    hardware = Hardware.choose(None, settings["precision"])
    dry_run(model, settings, hardware, name)
    assert "no gradient" not in caplog.text
    if before := {w: w.detach().clone() for w in model.parameters() if w.requires_grad}:
        optimiser = build_optimiser(model, settings["optim_wrapper"], hardware)
        assert 0 < model.train().train_step(batch(), optimiser)["loss"] < float("inf")
        moved = [not old.equal(new) for new, old in before.items()]
        assert np.mean(moved) > 0.8
    tiling = fit_tiling(model, 64, hardware)
    assert tiling.multiple == (64 if "swin" in name else 32)
    export_onnx(model, Metadata(tiling, PostProcessing(0.7)), tmp_path / "model.onnx")
    exported = load_model(tmp_path / "model.onnx")
    photo = np.random.default_rng(0).integers(256, size=(37, 101, 3), dtype=np.uint8)
    scores = tiling.predict(exported.network, photo)
    assert scores.shape == (37, 101)
    assert (exported.tiling, exported.post_processing.threshold) == (tiling, 0.7)
    assert scores == pytest.approx(tiling.predict(Predictor(model.cpu(), CPU), photo), abs=1e-3)


def test_mobile_d_has_the_size_and_the_taps_of_matlabs():
    model = built("mobile_d_v5")[0].eval()
    assert sum(weight.numel() for weight in model.parameters()) == pytest.approx(2.57e6, rel=0.005)
    _, early, last = model.backbone(torch.randn(1, 3, 256, 256))
    assert (early.shape, last.shape) == ((1, 144, 64, 64), (1, 320, 16, 16))
    assert early.min() == 0  # after the ReLU


@pytest.mark.parametrize(
    ("name", "used"),
    [
        ("mobile_d_v5", [True, True]),
        ("mobile_d_v5o", [True, False]),
        ("mobile_d_v5_crop_only", [False, True]),
    ],
)
def test_each_skip_carries_its_input_unless_it_is_left_out(name, used):
    shapes = [(1, 3, 64, 64), (1, 144, 16, 16), (1, 320, 4, 4)]
    inputs = tuple(torch.randn(shape, requires_grad=True) for shape in shapes)
    built(name)[0].eval().neck(inputs)[-1].sum().backward()
    assert [tensor.grad is not None for tensor in inputs[:2]] == used


def test_the_backbone_starts_from_the_weights_that_it_is_given(tmp_path):
    weights = timm.create_model("mobilenetv2_100").state_dict()
    save_file(weights, file := tmp_path / "model.safetensors")
    model = built("mobile_d_v5", {"model.backbone.weights": str(file)}, fresh=True)[0]
    own = model.backbone.layers.state_dict()
    assert len(own) > 300 and all(tensor.equal(weights[name]) for name, tensor in own.items())


class Payload:
    def __init__(self, mark):
        self.mark = str(mark)

    def __reduce__(self):
        return os.mkdir, (self.mark,)


def test_a_pickle_of_starting_weights_cannot_run_code(tmp_path):
    torch.save({"state_dict": {}, "meta": Payload(tmp_path / "mark")}, tmp_path / "start.pth")
    start = {"type": "Pretrained", "checkpoint": str(tmp_path / "start.pth")}
    with pytest.raises(CrackbenchError, match=r"--set model\.backbone\.init_cfg=None"):
        built("unet", {"model.backbone.init_cfg": start}, fresh=True)
    assert not (tmp_path / "mark").exists()


def test_starting_weights_that_fit_no_layer_are_refused(tmp_path):
    names = built("unet")[0].backbone.state_dict()
    torch.save({name: torch.ones(3) for name in names}, tmp_path / "start.pth")
    start = {"type": "Pretrained", "checkpoint": str(tmp_path / "start.pth")}
    with pytest.raises(CrackbenchError, match="fit only 0 of"):
        built("unet", {"model.backbone.init_cfg": start}, fresh=True)


def test_a_local_checkpoint_of_plain_tensors_is_loaded(tmp_path):
    weights = {k: v + 1 for k, v in built("unet")[0].backbone.state_dict().items()}
    torch.save({"state_dict": weights}, tmp_path / "start.pth")
    start = {"type": "Pretrained", "checkpoint": str(tmp_path / "start.pth")}
    own = built("unet", {"model.backbone.init_cfg": start}, fresh=True)[0].backbone.state_dict()
    assert all(tensor.equal(weights[name]) for name, tensor in own.items())


def test_a_one_channel_head_does_not_have_a_loss_of_zero(tmp_path):
    head = "dict(out_channels=1, loss_decode=dict(_delete_=True, type='CrossEntropyLoss'))"
    text = f'_base_ = ["{{{{$CRACKBENCH:}}}}/zoo/unet.py"]\nmodel = dict(decode_head={head})'
    (tmp_path / "one.py").write_text(text)
    model, settings = built(tmp_path / "one.py")
    optimiser = build_optimiser(model, settings["optim_wrapper"], CPU)
    assert model.train_step(batch(), optimiser)["loss"] > 0.1


def test_a_config_finds_its_custom_module_beside_it(tmp_path):
    (tmp_path / "my_losses.py").write_text(
        "from mmseg.models.losses import DiceLoss\nfrom mmseg.registry import MODELS\n"
        "@MODELS.register_module()\nclass MyLoss(DiceLoss): pass"
    )
    (tmp_path / "mine.py").write_text(
        '_base_ = ["{{$CRACKBENCH:}}/zoo/unet.py"]\ncustom_imports = dict(imports=["my_losses"])\n'
        "model = dict(decode_head=dict(loss_decode=dict(type='MyLoss')))"
    )
    for _ in range(2):  # the second job imports and registers it anew
        assert type(built(tmp_path / "mine.py")[0].decode_head.loss_decode).__name__ == "MyLoss"


def test_a_misspelt_part_gets_the_nearest_name():
    with pytest.raises(CrackbenchError, match=r"no part is named FCNHed\. Did you mean FCNHead"):
        built("unet", {"model.decode_head.type": "FCNHed"})


@pytest.mark.parametrize(("size", "stride", "rate"), [(3, 2, 1), (3, 1, 6), (5, 1, 1), (5, 2, 2)])
def test_the_faster_depthwise_gradients_equal_torchs(size, stride, rate):
    plain = nn.Conv2d(6, 6, size, stride, rate * (size // 2), rate, groups=6)
    speed_up_depthwise(fast := copy.deepcopy(plain))
    assert type(fast) is DepthwiseConv2d
    inputs = torch.randn(2, 6, 13, 16, requires_grad=True)
    results = [
        torch.autograd.grad(layer(inputs).square().sum(), [inputs, *layer.parameters()])
        for layer in (plain, fast)
    ]
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


def test_a_stock_config_that_insists_on_tuples_builds():
    stock = Path(mmseg.__file__).parent / ".mim" / "configs" / "_base_" / "models" / "cgnet.py"
    model = built(stock)[0]
    assert (model.backbone.num_channels, model.decode_head.num_classes) == ((32, 64, 128), 2)
