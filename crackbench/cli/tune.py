"""``crackbench tune``."""

from pathlib import Path
from typing import Any

import click

from crackbench.cli import completion, options, run


@click.command("tune")
@click.argument("config", required=False, type=options.PATH, shell_complete=completion.configs)
@click.option("--time", metavar="T", required=True, help="The budget for all trials, such as 90m.")
@click.option("--trial-time", metavar="T", help="One trial's.  [default: a twelfth of --time]")
@click.option("--steps", type=int, help="Each trial's steps, in place of --trial-time.")
@click.option("--trials", type=int, help="The most trials.")
@click.option(
    "--by",
    metavar="METRIC",
    shell_complete=completion.metrics,
    help="What judges.  [default: the config's select_by]",
)
@click.option("--write", type=options.PATH, metavar="CONFIG", help="A new file for the winner.")
@click.option("--model", metavar="FILE.py:CLASS", help="A plain PyTorch network.")
@run.data_options
@click.option("--seed", type=int, default=0, show_default=True, help="Of every trial.")
@run.setting_options
@click.option("--no-suggestions", is_flag=True, help="Search with Optuna alone.")
@click.option("--no-test", is_flag=True, help="Leave the winner's test images unscored.")
@click.option(
    "--resume", is_flag=True, expose_value=False, help="Implied: the same command always goes on."
)
@options.cluster
@options.as_json
def command(
    config: Path | None, no_suggestions: bool, no_test: bool, as_json: bool, **settings: Any
) -> None:
    """Train, diagnose, change and train again, within a time.

    CONFIG is a config file, or the name of a model, to start from.
    """
    from crackbench.api.tune import tune
    from crackbench.cli.allocator import keep_freed_memory
    from crackbench.report.board import leaderboard_text, search_text

    keep_freed_memory()
    tuning = tune(config, suggestions=not no_suggestions, test=not no_test, **settings)
    if as_json:
        options.print_json(tuning.to_json())
    else:
        click.echo(f"{search_text(tuning.search)}\n\n{leaderboard_text(tuning.leaderboard)}")
