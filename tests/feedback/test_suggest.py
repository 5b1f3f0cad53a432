import json

import numpy as np
import pytest
from click.testing import CliRunner
from diagnosed_runs import LABEL, RATE, cracks, curve, trained, zoo
from stored_runs import store_run

import crackbench
from crackbench.api.configs import read_settings
from crackbench.cli import main
from crackbench.config.source_text import config_text
from crackbench.feedback.hyperparameters import changed
from crackbench.plugins.registry import registry

THICK = cracks(20, 2)


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def top_change(run):
    return crackbench.suggest(run.folder).top.changes[0]


@pytest.mark.parametrize(("outcome", "helped"), [(cracks(30, 3), False), (cracks(14, 1), True)])
def test_a_change_that_was_tried_is_reported_and_the_next_is_offered(outcome, helped, tmp_path):
    run = trained(tmp_path, THICK)
    tried, following = crackbench.suggest(run.folder).top.changes[:2]
    child = trained(tmp_path, outcome, tried.settings, name="child")
    advice = crackbench.suggest(run.folder, write=tmp_path / "next.py")
    finding, written = advice.findings[0], read_settings(tmp_path / "next.py")
    assert advice.successor == (child.folder.name if helped else None)
    start = crackbench.suggest(child.folder) if helped else advice
    assert written == changed(start.settings, start.top.changes[0].settings)
    ((change, precedent),) = finding.tried
    assert (change, precedent.name, precedent.helped) == (tried, child.folder.name, helped)
    assert finding.changes[0] == following
    assert "Tried:" in command("suggest", run.folder).stdout


def test_a_change_that_failed_from_other_settings_is_passed_over_unless_it_helped(tmp_path):
    for helped, outcome in enumerate([cracks(30, 3), LABEL]):
        run = trained(tmp_path / str(helped), THICK)
        change = top_change(run)
        trained(run.folder.parent, THICK, {"batch_size": 2})
        trained(run.folder.parent, outcome, {"batch_size": 2, **change.settings})
        assert (top_change(run) == change) == helped


@pytest.mark.parametrize("other", [dict(steps=30), dict(data_fingerprint="roads")])
def test_a_try_at_another_length_or_on_other_data_does_not_count(other, tmp_path):
    change = top_change(run := trained(tmp_path, THICK))
    trained(tmp_path, cracks(30, 3), change.settings, **other)
    assert top_change(run) == change


def test_a_nearby_rate_counts_as_the_same_try(tmp_path):
    run = trained(tmp_path, cracks(end=150), {RATE: 3e-6}, curve=curve(moved=1e-5))
    assert top_change(run).settings == {RATE: 3e-4}
    trained(tmp_path, cracks(end=100), {RATE: 4e-4})
    assert RATE not in top_change(run).settings


def test_a_small_change_counts_as_tried_too(tmp_path):
    run = trained(tmp_path, cracks(end=150), {RATE: 2e-3}, curve=curve(moved=1e-5))
    assert top_change(run).settings == {RATE: 3e-3}
    trained(tmp_path, cracks(end=100), {RATE: 3e-3})
    assert RATE not in top_change(run).settings


def test_a_lucky_seed_does_not_make_its_model_the_default(tmp_path):
    for width in (12, 40):
        trained(tmp_path, cracks(width), {"batch_size": 2}, name="erratic")
    trained(tmp_path, cracks(14), name="steady")
    assert crackbench.suggest(runs=tmp_path).run.name == "steady"


def test_a_change_that_gains_on_one_image_alone_has_not_helped(tmp_path):
    run = trained(tmp_path, [THICK] * 6)
    change = top_change(run)
    trained(tmp_path, [cracks(14, 1), *[THICK] * 5], change.settings, name="lucky")
    advice = crackbench.suggest(runs=tmp_path)
    assert (advice.run, advice.successor) == (run, None)
    assert "did not clearly help" in " ".join(command("suggest", run.folder).stdout.split())


def test_a_set_that_was_only_validated_on_counts_as_much_as_the_others(tmp_path):
    narrow = trained(tmp_path, [LABEL] * 10, unseen=cracks(0, 0), name="narrow", passes=50)
    trained(tmp_path, [cracks(14)] * 10, {"batch_size": 2}, unseen=cracks(14), name="general")
    assert crackbench.suggest(runs=tmp_path).run.name == "general"
    advice = crackbench.suggest(narrow.folder)
    assert (advice.value, advice.findings[0].name) == (50, "worse_elsewhere")
    assert "overfit" not in [finding.name for finding in advice.findings]


def test_the_kind_of_error_on_another_surface_chooses_the_change(tmp_path):
    unseen = {
        "missed cracks": np.zeros_like(cracks()),
        "invented cracks": cracks() | np.roll(cracks(), 20, 0),
    }
    changes = []
    for words, masks in unseen.items():
        run = trained(tmp_path / words, cracks(), unseen=masks)
        (found,) = (
            f for f in crackbench.suggest(run.folder).findings if f.name == "worse_elsewhere"
        )
        assert f"mostly from {words}" in found.diagnosis.evidence
        changes.append(found.changes[0].settings)
    assert "augmentations.fine_cracks" in changes[0] and "augmentations.joints" in changes[1]


def test_a_filter_has_nothing_to_train(tmp_path):
    run = trained(tmp_path, cracks(4, 0, end=150), settings=zoo("ridge_filter"), steps=0, curve=[])
    advice = crackbench.suggest(run.folder)
    assert advice.findings and not any(f.changes or f.diagnosis.advice for f in advice.findings)
    assert "has nothing to train" in command("suggest", run.folder).stdout
    assert "nothing to train" in command("suggest", run.folder, "--write", tmp_path / "a.py").stderr

    fixed = changed(zoo("ridge_filter"), {"post_processing.opening": 3})
    opened = trained(tmp_path, LABEL, settings=fixed, steps=0, curve=[])
    assert top_change(opened).settings == {"post_processing.opening": None}


def test_the_default_run_is_the_best_that_does_not_miss_cracks(tmp_path):
    trained(tmp_path, cracks(12, 1), name="sound")
    trained(tmp_path, cracks(16, 2), name="thick")
    trained(tmp_path, cracks(thin=0), name="misses")  # its ECWI is 0
    assert (
        crackbench.leaderboard(tmp_path, by="ecwi", split="val").boards[0].rows[0].name == "misses"
    )
    assert crackbench.suggest(runs=tmp_path, by="ecwi").run.name == "sound"


def test_the_metric_asked_for_puts_its_own_faults_first(tmp_path):
    run = trained(tmp_path, cracks(14, 1, end=210))
    order = {by: crackbench.suggest(run.folder, by=by).top.name for by in ("crack_error", "ecwi")}
    assert order == {"crack_error": "cracks_missed", "ecwi": "too_thick"}


def test_the_written_config_is_short_and_holds_the_runs_own_settings_too(tmp_path):
    run = trained(tmp_path / "runs", THICK, {"batch_size": 3}, name="mobile_d_v5")
    change, config = top_change(run), tmp_path / "next.py"
    assert command("suggest", "--runs", tmp_path / "runs", "--write", config).exit_code == 0
    assert read_settings(config) == changed(zoo(), {"batch_size": 3, **change.settings})
    assert "zoo/mobile_d_v5.py" in config.read_text() and len(config.read_text().splitlines()) < 20
    again = command("suggest", run.folder, "--write", config)
    assert again.exit_code == 1 and "exists" in again.stderr


@pytest.mark.parametrize("name", registry().models)
def test_any_models_settings_are_written_exactly(name, tmp_path):
    changes = {"augmentations": {"zoom": {}, "elastic": None, "flip": {}}, "schedule.drops": 5}
    settings = changed(zoo(name), changes | {"model.decode_head.loss_decode": {"type": "DiceLoss"}})
    (path := tmp_path / "written.py").write_text(
        config_text(read_settings, settings, "A test.", name), "utf-8"
    )
    written = read_settings(path)
    assert written == settings and list(written["augmentations"]) == ["zoom", "elastic", "flip"]


def test_text_in_a_stored_run_stays_text_in_the_config(tmp_path):
    text = f'"""\nopen({str(tmp_path / "ran")!r}, "w") # {{{{$HOME:}}}} {{{{ fileDirname }}}} \\ é'
    settings = changed(zoo(), {"model.backbone.weights": text, "model.backbone.odd": {text: 1}})
    (path := tmp_path / "written.py").write_text(
        config_text(read_settings, settings, text), "utf-8"
    )
    assert read_settings(path) == settings and not (tmp_path / "ran").exists()


def test_outside_predictions_get_the_diagnosis_alone(tmp_path):
    store_run(tmp_path, "theirs", [8, 8, 8])
    result = json.loads(command("suggest", "--runs", tmp_path, "--json").stdout)
    assert (result["diagnoses"][0]["name"], result["suggestion"]) == ("too_thick", None)
    assert not any(diagnosis["changes"] for diagnosis in result["diagnoses"])
    refused = command("suggest", "theirs", "--runs", tmp_path, "--write", tmp_path / "next.py")
    assert refused.exit_code == 1 and not (tmp_path / "next.py").exists()


def test_the_leaderboard_ends_with_the_top_suggestion_in_a_terminal_only(tmp_path):
    trained(tmp_path, THICK)
    board = ("leaderboard", "--runs", tmp_path, "--split", "val")
    assert "too_thick" in command(*board).stdout.split("\n\n")[-1]
    assert "too_thick" not in command(*board, "--format", "csv").stdout


@pytest.mark.parametrize("file", ["curves.json", "probes.json", "config.json"])
def test_a_damaged_run_is_named(file, tmp_path):
    run = trained(tmp_path, THICK)
    (run.folder / file).write_text('{"train": [')
    result = command("suggest", run.folder)
    assert result.exit_code == 1 and f"{run.folder.name} is not a whole run" in result.stderr
    assert command("leaderboard", "--runs", tmp_path, "--split", "val").exit_code == 0
