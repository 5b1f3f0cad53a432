import numpy as np
import timm
import torch
from safetensors.torch import save_file

from crackbench.api.configs import find_config, read_settings
from crackbench.engine.building import build_model
from crackbench.engine.export import export_onnx
from crackbench.engine.networks.int8 import weights_in
from crackbench.engine.networks.transformer import WindowedTransformer
from crackbench.inference import Metadata, PostProcessing, Tiling

DINO = "vit_small_patch14_dinov2.lvd142m"
SHALLOW = {"model.transformer.taps": [1, 2], "model.transformer.frozen": 1}


def hairline_base(**model):
    config = find_config("hairline_base")[1]
    settings = read_settings(config, SHALLOW | {f"model.{k}": v for k, v in model.items()})
    torch.manual_seed(0)
    return build_model(settings, config, fresh=False).eval()


@torch.no_grad()
def test_a_window_gives_the_features_of_timms_own_network(tmp_path):
    weights = timm.create_model(DINO, init_values=0.5).state_dict()
    save_file(weights, file := tmp_path / "model.safetensors")
    ours = WindowedTransformer(DINO, [2], 2, [1, 380], weights=str(file))
    ours.project = torch.nn.Identity()
    theirs = timm.create_model(
        DINO, True, img_size=224, patch_size=16, pretrained_cfg_overlay={"file": str(file)}
    )
    image = torch.randn(1, 3, 224, 448)
    expected = theirs.forward_intermediates(image[..., 224:], indices=[1], norm=True)[1][0]
    torch.testing.assert_close(ours(image)[1][..., 14:], expected[:, 4:], atol=1e-3, rtol=1e-2)


@torch.no_grad()
def test_only_the_wanted_windows_are_looked_at_and_they_lose_nothing():
    transformer, image = hairline_base().transformer, torch.randn(1, 3, 448, 672)
    wanted = torch.zeros(1, 1, 28, 42)
    wanted[..., 20, 30] = 1
    _, some, looked = transformer(image, wanted)
    assert looked[0, 0, ::14, ::14].tolist() == [[1, 0, 0], [0, 0, 1]]
    torch.testing.assert_close(some, transformer(image)[1] * looked, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_what_the_scout_clears_is_no_crack():
    image, metas = torch.randn(1, 3, 64, 448), [{"img_shape": (64, 448)}]
    cleared, whole = (
        hairline_base(scout_threshold=each).encode_decode(image, metas).sigmoid()
        for each in (0.99, 0)
    )
    assert cleared[..., 224:].max() < 1e-6 < 0.01 < whole.min()


def test_frozen_blocks_do_not_learn_and_later_ones_do():
    first, second = hairline_base().transformer.blocks
    assert not any(each.requires_grad for each in first.parameters())
    assert all(each.requires_grad for each in second.parameters())


def test_its_weights_come_back_from_the_exported_file_but_for_rounding(tmp_path):
    model, file = hairline_base(), tmp_path / "model.onnx"
    export_onnx(model, Metadata(Tiling(), PostProcessing()), file)
    found = weights_in(file)
    for name, weight in model.state_dict().items():
        if weight.is_floating_point():
            rounded = name.startswith("transformer") and weight.ndim == 2
            error = np.linalg.norm(found[name] - weight)
            assert error <= 0.03 * np.linalg.norm(weight) * rounded, name
    assert file.stat().st_size < 0.5 * sum(4 * each.numel() for each in model.parameters())
