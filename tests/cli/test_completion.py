import pytest
from click.testing import CliRunner

from crackbench.cli import main


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("lead", "plain,leaderboard"),
        ("measure --mm", "plain,--mm-per-px"),
        ("run hairline_t", "plain,hairline_tiny"),
        ("tune ./my", "file,./my"),
        ("measure --limits aci224-s", "plain,aci224-seawater"),
        ("predict --model hairline_t", "plain,hairline_tiny.open"),
        ("leaderboard --by crack_e", "plain,crack_error"),
        ("score --metric width_bi", "plain,width_bias"),
    ],
)
def test_a_shell_is_offered_commands_options_and_models(typed, offered):
    shell = {"COMP_WORDS": f"crackbench {typed}", "COMP_CWORD": str(len(typed.split()))}
    shell["_CRACKBENCH_COMPLETE"] = "bash_complete"
    assert CliRunner().invoke(main, env=shell, prog_name="crackbench").stdout.split() == [offered]
