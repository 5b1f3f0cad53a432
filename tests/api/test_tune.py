import json
import re

import pytest
from click.testing import CliRunner
from training_jobs import NETWORKS, SMALL, weights

import crackbench
from crackbench.cli import main
from crackbench.runs.store import RunStore


def tune(folder, data, **options):
    (folder / "nets.py").write_text(NETWORKS)
    options = {"time": "1h", "steps": 20, "trials": 3, "runs": folder / "runs", **options}
    model = f"{folder / 'nets.py'}:Stoppable"
    return crackbench.tune(model=model, data=data, overrides=SMALL, device="cpu", **options)


def test_a_stopped_search_goes_on_and_only_its_winner_is_tested(small_set, tmp_path, monkeypatch):
    first = tune(tmp_path, small_set, trials=1, test=False).winner
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv("STOP", "15")
        tune(tmp_path, small_set)
    tuning = tune(tmp_path, small_set, write=tmp_path / "best.py")
    runs, trials = RunStore(tmp_path / "runs").read_all()[0], tuning.search.trials
    assert runs[0] == first and len(trials) == 3
    assert [run for run in runs if run.evaluations("test")] == [tuning.winner]
    assert (runs[1].record["parent"], runs[1].record["reason"]) == (
        first.folder.name,
        trials[1].reason,
    )
    best = trials[tuning.search.best].figures["crack_error"]
    assert best <= trials[0].figures["crack_error"]
    assert crackbench.suggest(tuning.winner.folder).value == best
    assert not RunStore(tmp_path / "runs").unfinished()
    json.dumps(tuning.to_json(), allow_nan=False)

    assert "_base_" not in (tmp_path / "best.py").read_text()
    assert tune(tmp_path, small_set, write=tmp_path / "best.py").winner == tuning.winner

    again = crackbench.run(
        tmp_path / "best.py", data=small_set, steps=20, runs=tmp_path / "again", device="cpu"
    )
    assert weights(again.runs[0]) == weights(tuning.winner)
    assert again.advice.run == again.runs[0]


def test_the_log_gives_a_trial_one_score_which_is_that_of_the_table(small_set, tmp_path, caplog):
    with caplog.at_level("INFO", "crackbench"):
        search = tune(tmp_path, small_set, steps=4, trials=1, test=False).search
    logged = re.findall(r"crack_error\D*([\d.]+)", caplog.text)
    assert logged == [f"{search.value(search.trials[0]):.4g}"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--time 5m", "Name one config"),
        ("mobile_d_v1 --time 5", "such as 90s"),
        ("mobile_d_v1 --time 5m --trial-time 4m", "no room for a second trial"),
        ("mobile_d_v1 --time 5m --trial-time 1m --steps 9", "Give one of them"),
        ("mobile_d_v1 --time 5m --by width_bias", "neither better when higher"),
        ("mobile_d_v1 --time 5m --by ods", "does not depend on the mask"),
        ("mobile_d_v1 --time 5m --write best.yaml", "not a Python file"),
        ("mobile_d_v1 --time 5m --trials 0", "Give 1 or more"),
    ],
)
def test_a_slip_is_refused_before_any_training(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["tune", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == 1 and message in result.stderr and not list(tmp_path.iterdir())
