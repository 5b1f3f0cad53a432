"""``crackbench evaluate``."""

from typing import Any

import click

from crackbench.cli import options


@click.command("evaluate")
@click.argument("run")
@options.test_data(required=True)
@options.crack_value
@options.runs
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Score a stored RUN on more data, without training again."""
    from crackbench.api.evaluate import evaluate
    from crackbench.report.board import leaderboard_text

    result = evaluate(**settings)
    if as_json:
        options.print_json(result.to_json())
    else:
        click.echo(leaderboard_text(result))
