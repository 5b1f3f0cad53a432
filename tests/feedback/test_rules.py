import numpy as np
import pytest
from diagnosed_runs import LABEL, RATE, cracks, curve, trained, zoo
from scipy import ndimage

import crackbench
from crackbench.feedback import hyperparameters
from crackbench.feedback.study import search_space
from crackbench.plugins.registry import registry

LOSS = "model.decode_head.loss_decode"
POOR = cracks(8, 1, end=200)


def first(run):
    return crackbench.suggest(run.folder).findings[0]


def with_gaps():
    mask = LABEL.copy()
    mask[:, np.arange(300) % 30 < 3] = False
    return mask


def with_false_cracks():
    mask = LABEL.copy()
    mask[45:48, 20:280] = mask[88:91, 20:280] = True
    return mask


def test_a_perfect_run_has_no_fault(tmp_path):
    advice = crackbench.suggest(trained(tmp_path, LABEL).folder)
    assert (advice.findings, advice.top, advice.value) == ([], None, 0)


@pytest.mark.parametrize(
    ("prediction", "fault", "figure", "expected"),
    [
        (cracks(20, 2), "too_thick", "width_ratio", 2),
        (cracks(4, 1), "too_thin", "width_ratio", 0.4**0.5),
        (cracks(thin=0), "hairlines_missed", "found_under_2px", 0),
        (cracks(end=147), "cracks_missed", "length_found", 0.5),
        (with_gaps(), "broken_up", "breaks", 2 * 16 / 0.51),
        (with_false_cracks(), "false_alarms", "length_invented", 0.5),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_of_the_masks_comes_first_with_its_figure(
    prediction, fault, figure, expected, tmp_path
):
    finding = first(trained(tmp_path, prediction))
    assert finding.name == fault and finding.changes
    assert finding.diagnosis.figures[figure] == pytest.approx(expected, rel=0.06)


def test_round_ends_on_pointed_cracks_are_blunt_tips():
    label = np.zeros((420, 200), bool)
    rows, columns = np.indices((40, 200))
    taper = np.abs(rows - 20) <= np.minimum(5, (80 - np.abs(columns - 100)) / 4)
    label[:400] = np.tile(taper, (10, 1))
    spine = np.zeros_like(label)
    spine[20:400:40, 26:175] = True
    scores = crackbench.score(
        ndimage.distance_transform_edt(~spine) <= 5,
        label,
        metrics=["tip_ratio", "paired_tips", "width_ratio"],
    )

    class Run:
        metric, settings = staticmethod(scores.metrics.get), {}

    diagnosis = registry().rules["blunt_tips"].diagnose(Run())
    assert diagnosis.figures["tip_ratio"] > 2 and diagnosis.figures["paired_tips"] == 20


def test_thickness_that_a_high_threshold_hides_is_laid_to_the_class_weights(tmp_path):
    scores = np.maximum(0.9 * cracks(20, 2), LABEL)
    finding = first(trained(tmp_path, scores, threshold=0.95))
    assert finding.name == "scores_too_high"
    assert finding.diagnosis.figures == pytest.approx(
        {"width_ratio": 1, "width_ratio_at_argmax": 2}, rel=0.03
    )
    assert finding.changes[0].settings[f"{LOSS}.class_weight"] == [1, 1]
    assert finding.changes[0].settings[f"{LOSS}.dice_weight"] == 1


@pytest.mark.parametrize(
    ("setting", "value", "scores", "fault"),
    [
        ("opening", 3, LABEL, "hairlines_missed"),
        ("min_area", 5000, LABEL, "cracks_missed"),
        ("threshold", 0.1, np.maximum(0.3 * cracks(20, 3), LABEL), "too_thick"),
        ("threshold", 0.9, np.maximum(0.7 * LABEL, cracks(4, 1)), "too_thin"),
        ("closing", 0, with_gaps(), "broken_up"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_post_processing_that_is_fixed_badly_is_freed(setting, value, scores, fault, tmp_path):
    finding = first(trained(tmp_path, scores, {f"post_processing.{setting}": value}))
    assert finding.name == fault and f"fixes {setting} at {value}" in finding.diagnosis.evidence
    assert finding.changes[0].settings == {f"post_processing.{setting}": None}


@pytest.mark.parametrize(
    ("changes", "more", "fault", "key", "value"),
    [
        ({RATE: 3e-6}, dict(curve=curve(moved=1e-5)), "underfit", RATE, 3e-4),
        ({RATE: 0.1}, dict(curve=curve(moved=0.05)), "unstable", RATE, 3e-3),
        ({}, dict(seen=LABEL, passes=50), "overfit", "augmentations.flip", {}),
        (
            {},
            dict(curve=curve(rate=lambda share: 1e-3 * 0.01 ** int(share * 10))),
            *("stalled_by_decay", "schedule.shape", "cosine"),
        ),
        (
            {"optim_wrapper.gradient_threshold": 1e-9},
            dict(curve=curve(moved=1e-6, clipped=1)),
            *("stalled_by_clipping", "optim_wrapper.gradient_threshold", 1),
        ),
    ],
)
def test_a_fault_of_the_training_comes_before_its_symptoms(
    changes, more, fault, key, value, tmp_path
):
    finding = first(trained(tmp_path, POOR, changes, **more))
    assert (finding.name, finding.changes[0].settings[key]) == (fault, value)


def test_a_run_that_finds_nothing_because_its_rate_is_low_is_underfit(tmp_path):
    run = trained(tmp_path, cracks(0, 0), {RATE: 2e-5}, curve=curve(moved=4e-5))
    assert first(run).name == "underfit"


@pytest.mark.parametrize("core", [cracks(4, 1), cracks(0, 0)], ids=["thin", "vanished"])
def test_a_faint_model_that_a_low_threshold_thickens_is_neither_too_thin_nor_too_thick(
    core, tmp_path
):
    run = trained(tmp_path, np.maximum(0.2 * cracks(12, 1), core), threshold=0.1)
    names = [each.name for each in crackbench.suggest(run.folder).findings]
    assert names[0] == "scores_too_low" and not {"too_thin", "too_thick"} & set(names)


@pytest.mark.parametrize(
    ("scores", "more"),
    [(0.2 * cracks(40, 5), dict(threshold=0.1)), (cracks(4, 0, end=100), dict(steps=10))],
    ids=["blurred", "few steps"],
)
def test_a_barely_trained_network_is_told_to_train_longer(scores, more, tmp_path):
    findings = crackbench.suggest(trained(tmp_path, scores, **more).folder).findings
    assert findings[0].name == "underfit" and "Train longer" in findings[0].diagnosis.evidence
    assert "scores_too_low" not in [each.name for each in findings]


def test_fast_weights_at_a_usual_rate_are_no_fault(tmp_path):
    run = trained(tmp_path, POOR, {RATE: 2e-3}, curve=curve(moved=0.02))
    assert "unstable" not in [finding.name for finding in crackbench.suggest(run.folder).findings]


def test_harder_validation_images_are_not_overfitting_after_one_pass(tmp_path):
    advice = crackbench.suggest(trained(tmp_path, POOR, seen=LABEL, passes=1).folder)
    assert "overfit" not in [finding.name for finding in advice.findings]


def test_the_papers_own_steps_are_among_the_changes_for_version_1(tmp_path):
    stalled = curve(clipped=0.9, rate=lambda share: 1e-3 * 0.1 ** int(share * 3))
    run = trained(tmp_path, cracks(20, 2), settings=zoo("mobile_d_v1"), curve=stalled)
    findings = crackbench.suggest(run.folder).findings
    offered = [item for f in findings for c in f.changes for item in c.settings.items()]
    for step in [
        (RATE, 3e-4),
        ("schedule.drop_factor", 0.8),
        ("optim_wrapper.optimizer.weight_decay", 1e-5),
        ("optim_wrapper.gradient_threshold", 1),
        ("augmentations.elastic", dict(alpha=3, sigma=3)),
        ("augmentations.width_scaling", dict(low=0.8, high=1.2)),
    ]:
        assert step in offered


@pytest.mark.parametrize("name", registry().models)
def test_every_knob_of_every_model_reads_back_as_it_was_turned(name):
    settings = zoo(name)
    space = search_space(settings)
    assert name == "ridge_filter" or set(space) == set(hyperparameters.HYPERPARAMETERS)
    for end in (0, -1):
        wanted = {
            knob: own.choices[end] if hasattr(own, "choices") else (own.low, own.high)[end]
            for knob, own in space.items()
        }
        turned = hyperparameters.changed(settings, hyperparameters.turn(settings, **wanted))
        assert {knob: hyperparameters.read(turned, knob) for knob in space} == wanted


def test_a_stock_loss_is_replaced_whole():
    stock = hyperparameters.changed(zoo(), {LOSS: dict(type="CrossEntropyLoss", use_sigmoid=False)})
    loss = hyperparameters.turn(stock, dice_weight=1)[LOSS]
    assert (loss["type"], loss["dice_weight"], "use_sigmoid" in loss) == ("CrossEntropyDice", 1, 0)


def test_hairlines_own_rate_and_weight_decay_are_no_fault(tmp_path):
    run = trained(tmp_path, POOR, settings=zoo("hairline_tiny"), curve=curve(moved=0.02))
    findings = crackbench.suggest(run.folder).findings
    assert "unstable" not in [each.name for each in findings]
    assert not any("less weight decay" in c.text for each in findings for c in each.changes)
