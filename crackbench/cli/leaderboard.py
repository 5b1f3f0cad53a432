"""``crackbench leaderboard``."""

from pathlib import Path
from typing import Any

import click

from crackbench.cli import options


@click.command("leaderboard")
@options.runs
@click.option(
    "--by", metavar="METRIC", default="crack_error", show_default=True, help="What ranks."
)
@click.option("--metric", "metrics", metavar="M", multiple=True, help="One more column.")
@click.option(
    "--split",
    type=click.Choice(["test", "val"]),
    default="test",
    show_default=True,
    help="The images to rank on.",
)
@options.as_json
def command(runs: Path, split: str, as_json: bool, **settings: Any) -> None:
    """Rank the stored runs, one board for each set of labels."""
    from crackbench.api.leaderboard import leaderboard
    from crackbench.report.board_table import leaderboard_text

    result = leaderboard(runs, split=split, **settings)
    if as_json:
        options.print_json(result.to_json())
    elif result.boards:
        click.echo(leaderboard_text(result))
    else:
        hint = " Runs made with --no-test show with --split val." if split == "test" else ""
        click.echo(f"No run in {runs} has {split} scores.{hint}")
