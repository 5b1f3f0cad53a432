"""``crackbench data fetch``."""

from pathlib import Path

import click

from crackbench.cli import options


@click.command("fetch")
@click.argument("name")
@click.option("--out", type=options.PATH, help="A new or empty folder.  [default: NAME]")
@click.option("--url", metavar="URL", help="A mirror of the authors' zip file.")
@options.as_json
def command(name: str, out: Path | None, url: str | None, as_json: bool) -> None:
    """Download the public set NAME from its authors.

    NAME is crackforest, crackmap, deepcrack, facades, marble, masonry, plaster, textures or uav75.
    `crackbench plugins` lists those that plugins add.
    """
    from crackbench.api.fetch import data_fetch

    fetched = data_fetch(name, out=out, url=url)
    if as_json:
        options.print_json(fetched.to_json())
    else:
        click.echo(f"Fetched {fetched.pairs} photos. Use them with: {fetched.options}")
