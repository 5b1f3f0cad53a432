"""Backbones by name, and the losses that a head can be given."""

import pytest
import torch
from built_models import CPU, batch, built
from torch.nn import functional
from torchvision.ops import sigmoid_focal_loss

from crackbench import CrackbenchError
from crackbench.engine.networks.losses import BinaryFocalLoss, CrossEntropyDice
from crackbench.engine.networks.plain import FileLoss
from crackbench.engine.training.dry_run import dry_run, fit_tiling, place

STOCK = [
    "CrossEntropyLoss",
    "DiceLoss",
    "FocalLoss",
    "LovaszLoss",
    "TverskyLoss",
    "OhemCrossEntropy",
    "HuasdorffDisstanceLoss",
]


@pytest.mark.parametrize(
    ("model", "backbone", "tile_px"),
    [
        ("hairline_tiny", "test_convnext", 1024),
        ("unet_r18", "test_vit", 64),
        ("upernet_convnext", "test_efficientnet", 1024),
        ("segformer_swin_t", "pvt_v2_b0", 1024),
        ("segformer_swin_t", "eva02_tiny_patch14_224", 64),
        ("segformer_swin_t", "dla46_c", 1024),  # has features_only, and no forward_intermediates
    ],
)
def test_a_backbone_needs_only_its_name(model, backbone, tile_px, caplog):
    segmentor, settings = built(model, {"model.backbone.model_name": backbone})
    dry_run(segmentor, settings, CPU, model)
    maps = segmentor.backbone(torch.zeros(2, 3, 64, 64))
    strides = settings["model"]["backbone"].get("strides", [4, 8, 16, 32])
    assert [each.shape[2:] for each in maps] == [(64 // stride,) * 2 for stride in strides]
    assert fit_tiling(segmentor, 64, CPU).size == tile_px
    assert "no gradient" not in caplog.text


def test_photos_are_normalised_as_the_backbone_learned_them():
    segmentor = built("unet_r18", {"model.backbone.model_name": "test_vit"})[0]
    extremes = torch.tensor([0, 255], dtype=torch.uint8).view(1, 2, 1, 1).expand(1, 2, 1, 3)
    assert segmentor.data_preprocessor.normalise(extremes).unique().tolist() == [-1, 1]


def test_deepcrack_has_vgg_16s_convolutions_and_six_outputs():
    network = built("deepcrack_liu")[0].backbone
    kernels = sum(w.numel() for w in network.stages.parameters() if w.ndim == 4)
    assert kernels == 14_714_688 - 4224  # VGG-16's, less its biases
    assert [each.shape for each in network(torch.zeros(1, 3, 32, 32))] == [(1, 1, 32, 32)] * 6


def test_each_side_output_adds_its_loss_with_its_weight():
    weights = [0.5, 0.75, 1, 0, 2]
    settings = {"model.backbone.channels": 2, "model.decode_head.side_weight": weights}
    model, data = built("deepcrack_liu", settings)[0], batch()
    given = model.data_preprocessor(data, True)
    each = [CrossEntropyDice()(x, data["masks"].long()) for x in model.backbone(given["inputs"])]
    total = model.parse_losses(model(**given, mode="loss"))[0]
    torch.testing.assert_close(total, torch.stack(each) @ torch.tensor([*weights, 1]))


@pytest.mark.parametrize("name", ["hairline_tiny", "deepcrack_liu", "pidnet_s"])
@pytest.mark.parametrize("loss", STOCK)
def test_each_of_mmsegmentations_losses_trains_each_kind_of_head(name, loss):
    settings = {} if name == "hairline_tiny" else {"model.backbone.channels": 4}
    settings |= {"model.decode_head.in_channels": 16} if name == "pidnet_s" else {}
    model = built(name, settings | {"custom_loss": {"type": loss}})[0]
    place(model, CPU)
    losses = model(**model.data_preprocessor(batch(), True), mode="loss")
    model.parse_losses(losses)[0].backward()
    gradients = [weight.grad for weight in model.decode_head.parameters()]
    assert all(each is not None and each.isfinite().all() for each in gradients)


@pytest.mark.parametrize(("channels", "last"), [(4, False), (16, True)])
def test_a_layout_that_gives_narrow_shortcuts_wrong_gradients_is_avoided(channels, last):
    narrowed = {"model.backbone.channels": channels, "model.decode_head.in_channels": 4 * channels}
    place(model := built("pidnet_s", narrowed)[0], CPU)
    assert model.data_preprocessor.channels_last is last


def test_the_focal_loss_is_torchvisions():
    logits, label = 3 * torch.randn(2, 2, 9, 9), (torch.rand(2, 9, 9) > 0.7).long()
    expected = sigmoid_focal_loss(logits[:, 1] - logits[:, 0], label.float(), 0.25, 1.5, "mean")
    torch.testing.assert_close(BinaryFocalLoss(1.5, 0.25)(logits, label), expected)


def test_a_loss_that_fails_is_named():
    wrong = {"type": "CrossEntropyLoss", "use_mask": True}
    model, settings = built("deepcrack_liu", {"model.backbone.channels": 2, "custom_loss": wrong})
    with pytest.raises(CrackbenchError, match="The loss CrossEntropyLoss fails"):
        dry_run(model, settings, CPU, "mine")


@pytest.mark.parametrize("name", ["BCEWithLogitsLoss", "CrossEntropyLoss", "cross_entropy"])
def test_a_loss_from_a_file_gets_the_form_that_it_takes(name, tmp_path):
    (tmp_path / "own.py").write_text("from torch.nn import *\nfrom torch.nn.functional import *")
    logits, label = torch.randn(2, 2, 9, 9), (torch.rand(2, 9, 9) > 0.7).long()
    loss = FileLoss(f"{tmp_path / 'own.py'}:{name}")
    torch.testing.assert_close(loss(logits, label), functional.cross_entropy(logits, label))


def test_a_file_that_holds_no_loss_is_refused(tmp_path):
    (tmp_path / "own.py").write_text("def gain(x, y): return (x * y).mean()")
    with pytest.raises(CrackbenchError, match="not lower for a right answer"):
        FileLoss(f"{tmp_path / 'own.py'}:gain")


DICE = {"_delete_": True, "type": "DiceLoss"}


@pytest.mark.parametrize(
    "overrides",
    [
        {"model.decode_head.loss_decode": DICE},
        {"model": {"decode_head": {"loss_decode": DICE}}},
        {f"model.decode_head.loss_decode.{key}": value for key, value in DICE.items()},
    ],
)
def test_delete_works_in_overrides_as_in_a_file(overrides):
    head = built("hairline_tiny", overrides)[1]["model"]["decode_head"]
    assert (head["type"], head["loss_decode"]) == ("PresenceHead", {"type": "DiceLoss"})


def test_load_from_can_be_set(tmp_path):
    narrow = {"model.backbone.channels": 2}
    weights = {k: v + 1 for k, v in built("deepcrack_liu", narrow)[0].state_dict().items()}
    torch.save(weights, file := tmp_path / "start.pth")
    own = built("deepcrack_liu", narrow | {"load_from": str(file)}, fresh=True)[0].state_dict()
    assert all(tensor.equal(weights[name]) for name, tensor in own.items())
