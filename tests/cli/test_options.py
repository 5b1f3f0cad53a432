import pytest
from click.testing import CliRunner

from crackbench.cli import main


@pytest.mark.parametrize(
    "line",
    [
        "suggest --runs a --runs b",
        "leaderboard --by dice --by=ecwi",
        "measure photos --table a.csv --table b.csv",
        "data generate walls --seed 1 --seed 2",
    ],
)
def test_an_option_of_one_value_is_not_given_two(line):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 2 and "is given twice" in result.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["a.lr=1", "a.lr = 2"], "a.lr is given twice"),
        (["a.lr=1", "a={}"], "undo the earlier a.lr"),
    ],
)
def test_a_setting_that_would_be_lost_is_refused(settings, message):
    result = CliRunner().invoke(main, ["run", *(f"--set={each}" for each in settings)])
    assert result.exit_code == 2 and message in result.stderr


def test_the_same_value_twice_is_no_conflict(tmp_path):
    line = ["leaderboard", "--runs", str(tmp_path), "--by", "dice", "--by", "dice"]
    assert CliRunner().invoke(main, line).exit_code == 0
