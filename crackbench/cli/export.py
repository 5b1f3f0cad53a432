"""``crackbench export``."""

from typing import Any

import click

from crackbench.cli import options


@click.command("export")
@click.argument("run")
@click.option("--out", type=options.PATH, help="A new file.  [default: model.onnx in the run]")
@options.runs
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Write the model of a stored RUN, or a shipped one, as an ONNX file, and print its path."""
    from crackbench.api.export import export

    path = export(**settings)
    if as_json:
        options.print_json({"file": str(path)})
    else:
        click.echo(path)
