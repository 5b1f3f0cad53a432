"""``crackbench tune``."""

from pathlib import Path
from typing import Any

import click

from crackbench.cli import completion, options, run


@click.command("tune", cls=run.KeptCommand)
@click.argument("config", required=False, type=options.PATH, shell_complete=completion.configs)
@click.option("--time", metavar="T", required=True, help="The budget for all trials, such as 90m.")
@click.option("--trial-time", metavar="T", help="A trial's time.  [default: --time / 12]")
@click.option("--steps", type=int, help="Each trial's steps, in place of --trial-time.")
@click.option("--trials", type=int, help="The maximum number of trials.")
@click.option(
    "--by",
    metavar="METRIC",
    shell_complete=completion.metrics,
    help="The metric to optimise.  [default: the config's select_by]",
)
@click.option("--write", type=options.PATH, metavar="CONFIG", help="A file for the best config.")
@click.option("--model", metavar="FILE.py:CLASS", help="A plain PyTorch network.")
@run.data_options
@click.option("--seed", type=int, default=0, show_default=True, help="Every trial's seed.")
@run.setting_options
@click.option("--no-suggestions", is_flag=True, help="Search with Optuna alone.")
@click.option("--no-test", is_flag=True, help="Do not score the best trial on the test images.")
@click.option(
    "--resume", is_flag=True, expose_value=False, help="Implied: the same command always resumes."
)
@options.cluster
@options.as_json
def command(
    config: Path | None, no_suggestions: bool, no_test: bool, as_json: bool, **settings: Any
) -> None:
    """Search for better settings within a time budget: train, diagnose, change, repeat.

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
