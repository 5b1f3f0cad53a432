"""``crackbench measure``."""

import sys
from typing import Any

import click

from crackbench.cli import completion, options
from crackbench.errors import CrackbenchError


@click.command("measure")
@click.argument("photos", nargs=-1, type=options.PATH)
@options.model
@click.option("--masks", is_flag=True, help="The files are masks already.")
@click.option(
    "--masks-from", type=options.PATH, metavar="DIR", help="Your own masks of the photos."
)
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
@click.option(
    "--corners",
    type=float,
    nargs=10,
    metavar="X1 Y1 .. X4 Y4 W H",
    help="Or a rectangle's corners in px, clockwise from the top left, and its size in mm.",
)
@click.option("--table", type=options.PATH, help="Scale, structure, element and limit by photo.")
@click.option(
    "--limits",
    metavar="NAME|MM",
    shell_complete=completion.limits,
    help="A limit such as eurocode2-0.3, or a width.",
)
@click.option("--limit-table", type=options.PATH, help="Your own limits, by name.")
@click.option("--margin-px", type=float, help="The least that a width may be off.")
@click.option(
    "--width-classes",
    metavar="NAME|MM,MM",
    help="For the quantities: aashto, or the classes' edges.",
)
@click.option("--review", type=options.PATH, help="Your decisions, if not in DIR/review.csv.")
@click.option(
    "--previous", type=options.PATH, metavar="DIR", help="An earlier survey to compare with."
)
@click.option("--separate", is_flag=True, help="Do not join photos that overlap into maps.")
@click.option(
    "--gps", is_flag=True, help="Put positions in the outputs, and write files for a GIS."
)
@click.option("--project", metavar="TEXT", help="The report's title.")
@click.option("--firm", metavar="NAME", help="The firm that the report is from.")
@click.option("--logo", type=options.PATH, metavar="IMAGE", help="Its logo.")
@click.option("--inspector", metavar="NAME", help="Whose name the report bears.")
@click.option("--date", metavar="TEXT", help="Of the inspection, if not that of the photos.")
@options.crack_value
@options.conventions
@options.runs
@click.option(
    "--overwrite",
    is_flag=True,
    help="Drop other photos' results, and move outputs that you edited to DIR/replaced.",
)
@click.option(
    "--set-aside", metavar="NAME", multiple=True, help="A corrected photo that has left the survey."
)
@click.option("--fresh", is_flag=True, help="Forget the options that DIR remembers.")
@options.cluster
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Measure the cracks in PHOTOS, which are files or folders, and hold them against a limit.

    A survey's folder in place of PHOTOS runs that survey again, with the options that it remembers.
    """
    from crackbench.api.measure import measure
    from crackbench.inspection.outputs import inventory_text
    from crackbench.inspection.records import inventory_json
    from crackbench.io.files import count
    from crackbench.progress import log

    inventory = measure(**settings)
    if as_json:
        sys.stdout.writelines(chunk.decode() for chunk in inventory_json(inventory))
    else:
        click.echo(inventory_text(inventory))
    if inventory.folder:
        log.info(f"Wrote {inventory.folder / 'report.pdf'}, and the tables and drawings beside it")
    if inventory.failures:
        raise CrackbenchError(f"{count(len(inventory.failures), 'photo')} could not be measured.")
