import numpy as np
import pytest
import torch
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from scipy import ndimage

from crackbench import CrackbenchError
from crackbench.api.configs import find_config, read_settings
from crackbench.engine.building import build_model
from crackbench.engine.networks.losses import CrossEntropyDice, window_sums
from crackbench.engine.networks.presence import PresenceHead


def answering(outline, near, loss="CrossEntropyDice"):
    """Return a head whose two answers are these maps, of 32 × 32 and 8 × 8."""
    head = PresenceHead([4, 1], {"type": loss})
    head.outline = head.presence = torch.nn.Identity()
    return head, [torch.nn.functional.pixel_unshuffle(outline[None, None], 2), near[None, None]]


def labelled(crack):
    return [SegDataSample(gt_sem_seg=PixelData(data=crack[None].long()))]


def test_hairline_is_small_and_predicts_every_pixel():
    config = find_config("hairline_tiny")[1]
    model = build_model(read_settings(config), config, fresh=False).eval()
    assert sum(weight.numel() for weight in model.parameters()) <= 1.5e6
    assert model(torch.zeros(1, 3, 64, 96), mode="tensor").shape == (1, 1, 64, 96)


@pytest.mark.parametrize(
    ("backbone", "mend"),
    [
        ({"model_name": "resnet18", "taps": ["blocks.0"]}, r"layer2 \(stride 8, 128 channels"),
        ({"model_name": "resnet18", "taps": ["act1", "layer1"]}, r"have \[64, 64\] channels"),
        ({"with_image": True}, "both or neither"),
    ],
)
def test_a_backbone_that_does_not_fit_is_refused_with_the_mend(backbone, mend):
    settings = read_settings(config := find_config("hairline_tiny")[1])
    settings["model"]["backbone"] |= backbone
    settings["model"]["neck"]["in_channels"] = [32, 32, 64, 96]
    with pytest.raises(CrackbenchError, match=mend):
        build_model(settings, config, fresh=False)(torch.zeros(2, 3, 64, 64), mode="tensor")


def test_a_pixel_is_crack_only_where_both_answers_say_so():
    outline, near = torch.full((32, 32), -5.0), torch.full((8, 8), -5.0)
    outline[9], near[:, :4] = 5, 5
    head, inputs = answering(outline, near)
    assert (head(inputs)[0, 0] > 0).nonzero().tolist() == [[9, column] for column in range(16)]


@pytest.mark.parametrize("loss", ["CrossEntropyDice", "CrossEntropyLoss"])
def test_the_outline_learns_only_near_a_crack_and_presence_everywhere(loss):
    crack = torch.zeros(32, 32, dtype=torch.bool)
    crack[10] = True
    outline, near = (torch.zeros(side, side, requires_grad=True) for side in (32, 8))
    head, inputs = answering(outline, near, loss)
    sum(head.loss(inputs, labelled(crack), None).values()).backward()
    assert outline.grad[:, 0].sign().tolist() == [0] * 6 + [1] * 4 + [-1] + [1] * 4 + [0] * 17
    assert near.grad[:, 0].sign().tolist() == [1, 1, -1, -1, 1, 1, 1, 1]


def test_the_centreline_term_is_the_share_of_the_skeleton_that_is_missed():
    crack = torch.zeros(1, 20, 100, dtype=torch.long)
    crack[:, 10] = 1
    logits = (40.0 * crack - 20)[:, None]
    logits[..., :25] = -20
    plain, more = (CrossEntropyDice(centreline_weight=w)(logits, crack) for w in (0, 2))
    assert float(more - plain) == pytest.approx(2 * 0.25, abs=0.01)


def test_window_sums_equal_scipys():
    crack = np.random.default_rng(0).random((2, 20, 30)) < 0.2
    expected = ndimage.convolve(crack.astype(float), np.ones((1, 7, 7)), mode="constant")
    assert np.array_equal(window_sums(torch.from_numpy(crack), 7), expected)
