"""``crackbench measure``."""

import sys
from pathlib import Path
from typing import Any

import click

from crackbench.cli import completion, options
from crackbench.errors import CrackbenchError


@click.command("measure")
@click.argument("photos", nargs=-1, required=True, type=options.PATH)
@options.model
@click.option("--masks", is_flag=True, help="The files are masks already.")
@click.option("--out", type=options.PATH, metavar="DIR", help="The folder for all the outputs.")
@click.option("--mm-per-px", type=float, metavar="S", help="The scale.")
@click.option(
    "--points",
    type=float,
    nargs=5,
    metavar="X1 Y1 X2 Y2 MM",
    help="Or two points in px, and the distance between them.",
)
@click.option("--distance-m", type=float, metavar="D", help="Or the lens's distance, with EXIF.")
@click.option("--marker-mm", type=float, metavar="SIDE", help="Or a printed marker's side.")
@click.option("--table", type=options.PATH, help="Scale, structure, element and limit by photo.")
@click.option(
    "--limits",
    metavar="NAME|MM",
    shell_complete=completion.limits,
    help="A limit such as eurocode2-0.3, or a width.",
)
@click.option("--limit-table", type=options.PATH, help="Your own limits, by name.")
@click.option(
    "--margin-px", type=float, default=1.0, show_default=True, help="How far a width may be off."
)
@click.option("--review", type=options.PATH, help="Your decisions, if not in DIR/review.csv.")
@click.option("--gps", is_flag=True, help="Put each photo's position in the outputs.")
@options.crack_value
@options.runs
@click.option("--overwrite", is_flag=True, help="Replace edited outputs and other photos' results.")
@options.cluster
@options.as_json
def command(out: Path | None, as_json: bool, **settings: Any) -> None:
    """Measure the cracks in PHOTOS, which are files or folders, and hold them against a limit."""
    from crackbench.api.measure import measure
    from crackbench.io.files import count
    from crackbench.progress import log
    from crackbench.report.survey import inventory_text
    from crackbench.survey.outputs import inventory_json

    inventory = measure(out=out, **settings)
    if as_json:
        sys.stdout.writelines(chunk.decode() for chunk in inventory_json(inventory))
    else:
        click.echo(inventory_text(inventory))
    if out is not None:
        log.info(f"Wrote {out / 'report.html'}, and the tables and drawings beside it")
    if inventory.failures:
        raise CrackbenchError(f"{count(len(inventory.failures), 'photo')} could not be measured.")
