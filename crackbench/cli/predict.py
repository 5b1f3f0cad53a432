"""``crackbench predict``."""

from pathlib import Path
from typing import Any

import click

from crackbench.cli import options
from crackbench.errors import CrackbenchError


@click.command("predict")
@click.argument("photos", nargs=-1, required=True, type=options.PATH)
@click.option("--out", type=options.PATH, required=True, help="The folder for the masks.")
@options.model
@click.option("--scores", is_flag=True, help="Write grey scores from 0 to 255 in place of masks.")
@click.option("--overwrite", is_flag=True, help="Replace masks that are already there.")
@options.conventions
@options.runs
@options.as_json
def command(out: Path, as_json: bool, **settings: Any) -> None:
    """Write a crack mask for each of PHOTOS, which are files or folders."""
    from crackbench.api.predict import predict
    from crackbench.io.files import count
    from crackbench.io.terminal import terms_lines

    result = predict(out=out, **settings)
    if as_json:
        masks = {name: str(path) for name, path in result.masks.items()}
        options.print_json({"masks": masks, "failures": result.failures, "model": result.model})
    else:
        noun = "score map" if settings["scores"] else "mask"
        click.echo(f"Wrote {count(len(result.masks), noun)} in {out}")
        for line in terms_lines(result.model):
            click.echo(line)
    if result.failures:
        raise CrackbenchError(f"{count(len(result.failures), 'photo')} could not be read.")
