import numpy as np
import pytest
import torch
from scipy import ndimage
from torch import nn
from torch.nn.functional import cross_entropy

from crackbench.engine.networks.losses import (
    CrossEntropyDice,
    EdgeWeightedCrossEntropy,
    sobel_edges,
)
from crackbench.engine.runtime.hardware import Hardware
from crackbench.engine.training.checkpoint import History, load_checkpoint, save_checkpoint
from crackbench.engine.training.movement import Movement
from crackbench.engine.training.optimiser import build_optimiser
from crackbench.engine.training.schedule import rate_factor, validation_steps

CPU = Hardware(torch.device("cpu"))


@pytest.fixture
def logits_and_label():
    torch.manual_seed(0)
    return torch.randn(2, 2, 20, 20), (torch.rand(2, 20, 20) > 0.9).long()


def test_edges_are_scipys_sobel(logits_and_label):
    label = logits_and_label[1]
    gradients = [ndimage.sobel(label[0].numpy(), axis, mode="nearest") for axis in (0, 1)]
    assert np.array_equal(sobel_edges(label == 1)[0], np.hypot(*gradients) > 0)


def test_the_loss_is_torchs_cross_entropy_raised_on_edges_and_blind_to_padding(logits_and_label):
    logits, label = logits_and_label
    label[:, 15:] = 255
    each = cross_entropy(
        logits, label, torch.tensor([1.0, 10.0]), ignore_index=255, reduction="none"
    )
    expected = (each * (1 + 2 * sobel_edges(label == 1))).sum() / (2 * 15 * 20)
    assert EdgeWeightedCrossEntropy([1, 10], edge_weight=3)(logits, label) == pytest.approx(
        expected
    )


def test_dynamic_weights_are_inverse_frequencies_and_fixed_ones_stay():
    dynamic, fixed = EdgeWeightedCrossEntropy(), EdgeWeightedCrossEntropy([1, 20])
    for loss in (dynamic, fixed):
        loss.set_crack_fraction(0.04)
    assert (dynamic.class_weight, fixed.class_weight) == (pytest.approx([1, 24]), [1, 20])


def test_the_dice_term_of_a_half_found_crack_is_a_third():
    label = torch.zeros(1, 100, 100, dtype=torch.long)
    label[:, :40] = 1
    logits = torch.full((1, 1, 100, 100), -30.0)
    logits[:, :, :20] = 30
    term = CrossEntropyDice()(logits, label) - CrossEntropyDice(dice_weight=0)(logits, label)
    assert term == pytest.approx(1 / 3, abs=1e-3)


def test_the_gradient_threshold_clips_each_tensor_on_its_own():
    model = nn.ParameterList([nn.Parameter(torch.zeros(2)), nn.Parameter(torch.zeros(2))])
    settings = {"optimizer": {"type": "SGD", "lr": 1.0}, "gradient_threshold": 1}
    loss = model[0] @ torch.tensor([3.0, 4.0]) + model[1] @ torch.tensor([0.3, 0.4])
    build_optimiser(model, settings, CPU).update_params(loss)
    assert torch.cat(list(model)).tolist() == pytest.approx([-0.6, -0.8, -0.3, -0.4])


def test_new_layers_keep_their_multiple_of_the_rate():
    model = nn.ModuleDict({"backbone": nn.Linear(2, 2), "neck": nn.Linear(2, 2)})
    multiples = {"custom_keys": {"neck": {"lr_mult": 10}}}
    settings = {"optimizer": {"type": "Adam", "lr": 1.0}, "paramwise_cfg": multiples}
    optimiser = build_optimiser(model, settings, CPU)
    optimiser.scale_rates(0.5)
    groups = optimiser.optimizer.param_groups
    assert [(group["lr"], len(group["params"])) for group in groups] == [(0.5, 2), (5, 2)]


def test_the_piecewise_rate_drops_after_each_third_of_any_length():
    schedule = {"shape": "piecewise", "drops": 2, "drop_factor": 0.1, "warmup": 0}
    factors = [rate_factor(schedule, step, 6) for step in range(6)]
    assert factors == pytest.approx([1, 1, 0.1, 0.1, 0.01, 0.01])


def test_the_cosine_rate_is_torchs_after_its_warm_up():
    optimizer = torch.optim.SGD([nn.Parameter(torch.zeros(1))], lr=1)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 20)
    for step in range(20):
        expected = cosine.get_last_lr()[0] * min(1, (step + 1) / 4)
        assert rate_factor({"shape": "cosine", "warmup": 0.2}, step, 20) == pytest.approx(expected)
        optimizer.step()
        cosine.step()


def test_validations_are_even_and_end_with_the_run():
    assert validation_steps(1000, 4) == [250, 500, 750, 1000]
    assert validation_steps(7, 4) == [7]


def test_a_channels_last_model_goes_on_from_a_checkpoint_exactly(tmp_path):
    def start():
        model = nn.Conv2d(4, 4, 3).to(memory_format=torch.channels_last)
        return model, build_optimiser(model, {"optimizer": {"type": "Adam", "lr": 0.1}}, CPU)

    inputs = torch.randn(1, 4, 8, 8)
    (model, optimiser), (resumed, its_optimiser) = start(), start()
    optimiser.update_params(model(inputs).square().sum())
    save_checkpoint(tmp_path, model, optimiser.optimizer, History(step=1))
    assert load_checkpoint(tmp_path, resumed, its_optimiser.optimizer).step == 1
    optimiser.update_params(model(inputs).square().sum())
    its_optimiser.update_params(resumed(inputs).square().sum())
    assert resumed.weight.equal(model.weight)


def test_under_the_hairline_term_a_length_of_crack_counts_the_same_at_any_width():
    label = torch.zeros(1, 80, 400, dtype=torch.long)
    label[0, 20], label[0, 50:58] = 1, 1
    plain, weighted = CrossEntropyDice(), CrossEntropyDice(hairline_weight=1)
    for missed in (slice(20, 21), slice(50, 58)):
        logits = 60.0 * label[:, None] - 30
        logits[:, :, missed] = -30
        # Half of the length is missed, so Dice is 2/3.
        assert weighted(logits, label) - plain(logits, label) == pytest.approx(1 / 3, abs=0.01)


def test_movement_is_the_share_by_which_the_weights_changed():
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4))
    movement = Movement(model)
    with torch.no_grad():
        model[0].weight *= 1.02
    assert (movement.take(), movement.take()) == pytest.approx((0.02, 0), abs=1e-6)
