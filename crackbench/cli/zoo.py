"""``crackbench zoo``."""

import click

from crackbench.cli import options


@click.command("zoo")
@options.as_json
def command(as_json: bool) -> None:
    """List trained weights and configs, with their size, speed, terms and benchmark scores."""
    from crackbench.api.zoo import zoo
    from crackbench.report.board import zoo_text

    if as_json:
        options.print_json(zoo())
    else:
        click.echo(zoo_text(zoo()))
