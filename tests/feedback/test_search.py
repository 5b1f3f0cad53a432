"""The search, with a made-up training in which class weights decide the cracks' width."""

import html
import time
from types import SimpleNamespace

import pytest
from diagnosed_runs import cracks, trained, zoo

import crackbench
from crackbench.feedback import hyperparameters
from crackbench.feedback.search import Search
from crackbench.feedback.study import Study
from crackbench.plugins import Change
from crackbench.plugins.registry import registry
from crackbench.report.board.search_path import search_text
from crackbench.runs.searches import SearchRecord, Trial, search_path
from crackbench.runs.store import RunStore


def by_class_weight(settings):
    return cracks(12 + 2 * round(hyperparameters.read(settings, "crack_weight") / 6))


def search(runs, trials, predict=by_class_weight, by="crack_error", guided=True, **more):
    """Go on with the search in a folder, and return it."""
    path, metric = search_path(runs, "key"), registry().metrics[by]
    new = SearchRecord(more.get("name", "net"), ["walls"], by, False, 3600)
    record = SearchRecord.read(path) if path.exists() else new

    def train(trial, settings, watch):
        if trial.number == more.get("killed"):
            raise KeyboardInterrupt
        if trial.number in more.get("failing", ()):
            raise crackbench.CrackbenchError("The loss was nan")
        mask = predict(settings)
        labels = [cracks()] * len(mask) if isinstance(mask, list) else cracks()
        value = crackbench.score(mask, labels, metrics=[by]).metrics[by]
        for step in (50, 150, 300):
            watch(step, 300, value)
        return trained(runs, mask, settings=settings, seconds=more.get("seconds", 0))

    going = Search(record, path, zoo(), RunStore(runs), metric, 0, guided)
    going.go_on(train, 3600, trials, time.perf_counter())
    return going


def story(going):
    return [(t.parent, t.source, t.reason, t.changes, t.state) for t in going.record.trials]


def test_the_first_suggestion_mends_what_optuna_alone_has_to_stumble_on(tmp_path):
    guided, alone = search(tmp_path / "a", 2), search(tmp_path / "b", 2, guided=False)
    trial = guided.record.trials[1]
    assert (trial.parent, trial.source, guided.record.best) == (0, "suggestion", 1)
    assert (
        "too_thick" in trial.reason
        and hyperparameters.read(guided.settings_of(trial), "crack_weight") == 1
    )
    assert alone.record.trials[1].source == "optuna"


def test_a_trial_joins_the_likely_changes_of_all_diagnoses_and_no_doubtful_one(
    tmp_path, monkeypatch
):
    flip, zoom, fade = (Change(n, {f"augmentations.{n}": {}}) for n in ("flip", "zoom", "fade"))
    offers = {"a": [flip], "b": [flip, zoom], "c": [flip, zoom, fade]}
    findings = [SimpleNamespace(name=name, changes=own, tried=[]) for name, own in offers.items()]
    advice = SimpleNamespace(findings=findings)
    monkeypatch.setattr("crackbench.feedback.search.advise", lambda *_: advice)
    assert search(tmp_path, 2).record.trials[1].reason == "a: flip; b: zoom"


@pytest.mark.parametrize("model", ["mobile_d_v1", "lraspp_mobilenetv3", "unet"])
@pytest.mark.parametrize("term", hyperparameters.LENGTH_TERMS)
def test_any_known_loss_takes_a_term_for_length_and_keeps_its_others(model, term):
    before = zoo(model)
    after = hyperparameters.changed(before, hyperparameters.turn(before, **{term: 0.5}))
    for name in hyperparameters.HYPERPARAMETERS:
        expected = 0.5 if name == term else hyperparameters.read(before, name)
        assert hyperparameters.read(after, name) == expected


def test_no_settings_are_tried_twice_and_optuna_takes_over_from_failed_suggestions(tmp_path):
    going = search(tmp_path, 9)
    settings = [going.settings_of(trial) for trial in going.record.trials]
    assert all(settings.count(each) == 1 for each in settings)
    assert {trial.source for trial in going.record.trials} == {"start", "suggestion", "optuna"}


def test_a_hopeless_trial_is_stopped_after_its_grace_and_leaves_no_run(tmp_path):
    widths = iter([12, 14, 12, 30, 30])
    trials = search(tmp_path, 5, lambda _: cracks(next(widths)), guided=False).record.trials
    stopped = [trial for trial in trials if trial.state == "stopped"]
    assert stopped and all(trial.curve[-1][0] == 150 and not trial.run for trial in stopped)
    assert len(RunStore(tmp_path).folders()) == len(trials) - len(stopped)


@pytest.mark.parametrize(("figure", "hopeless"), [(51, False), (53, True)])
def test_a_trial_within_the_noise_of_the_median_is_not_hopeless(figure, hopeless):
    def finished(error, found):
        figures = dict(crack_error=error, length_found=found)
        return Trial(0, None, "start", "", {}, "finished", [(150, error)], "run", figures), zoo()

    study = Study(
        zoo(), [finished(46, 0.95), finished(54, 0.8)], registry().metrics["crack_error"], 0
    )
    study.propose(zoo())
    assert study.is_hopeless([(150, figure)], 300) == hopeless


@pytest.mark.parametrize("guided", [True, False])
def test_a_search_that_is_killed_goes_on_as_an_unbroken_one(guided, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        search(tmp_path / "a", 7, guided=guided, killed=3)
    resumed, unbroken = (search(tmp_path / name, 7, guided=guided) for name in "ab")
    assert story(resumed) == story(unbroken)


def test_no_trial_is_begun_that_would_outlast_the_budget(tmp_path):
    assert len(search(tmp_path, 5, seconds=3600).record.trials) == 1


def test_a_trial_that_wins_by_missing_cracks_is_never_chosen(tmp_path):
    def predict(settings):
        return cracks(14) if settings == zoo() else cracks(end=240)

    record = search(tmp_path, 3, predict, by="ecwi").record
    assert record.trials[1].figures["ecwi"] < 1 < record.trials[0].figures["ecwi"]
    assert record.best == 0 and "ruled out" in search_text(record)


def test_trials_that_miss_cracks_do_not_get_a_sound_one_stopped(tmp_path):
    widths = iter([16, 0, 0, 0, 12])

    def predict(settings):
        return cracks(width) if (width := next(widths)) else cracks(end=200)

    assert search(tmp_path, 5, predict, by="ecwi").record.best == 4


def test_a_lucky_trial_is_built_on_but_only_a_clearly_better_one_wins(tmp_path):
    start, lucky, better = [cracks(16)] * 6, [cracks(12), *[cracks(16)] * 5], [cracks(14)] * 6
    predictions = iter([start, lucky, better])
    record = search(tmp_path, 2, lambda _: next(predictions)).record
    assert record.value(record.trials[1]) < record.value(record.trials[0]) and record.best == 0
    assert "None clearly beat" in search_text(record)
    record = search(tmp_path, 3, lambda _: next(predictions)).record
    assert (record.best, record.trials[2].parent) == (2, 1)


def test_one_failed_trial_is_passed_over_and_a_string_of_them_ends_the_search(tmp_path):
    states = [trial.state for trial in search(tmp_path / "a", 3, failing=[1]).record.trials]
    assert states == ["finished", "failed", "finished"]
    record = search(tmp_path / "b", 9, failing=range(1, 9)).record
    assert (len(record.trials), record.best) == (5, 0)


def test_the_page_shows_the_path_and_goes_without_a_damaged_search(tmp_path):
    trials = search(tmp_path, 3, name="<u>net").record.trials
    search_path(tmp_path, "cut").write_text('{"format": 1, "tri')
    crackbench.leaderboard(tmp_path, split="val", html=tmp_path / "board.html")
    page = (tmp_path / "board.html").read_text("utf-8")
    assert page.count("The path that tune took") == 1 and "<u>net" not in page
    assert all(reason in html.unescape(page) for trial in trials for reason in trial.reasons)
