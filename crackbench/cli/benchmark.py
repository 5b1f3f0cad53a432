"""``crackbench benchmark``."""

from pathlib import Path
from typing import Any

import click

from crackbench.cli import completion, evaluate, leaderboard, options


@click.command("benchmark")
@click.argument("run", metavar="[MODEL]", required=False, shell_complete=completion.models)
@options.listed("--sets", "The only sets to score and rank on.")
@click.option(
    "--data",
    type=options.PATH,
    metavar="DIR",
    help="A folder of the sets by name, as `data fetch` leaves them.  [default: download them]",
)
@click.option("--url", metavar="URL", help="A mirror of https://raw.githubusercontent.com.")
@click.option("--out", type=options.PATH, metavar="FILE", help="Write the result to a JSON file.")
@click.option(
    "--results",
    type=options.PATH,
    metavar="FILE",
    multiple=True,
    help="Such a file, to rank too. Repeat it for several.",
)
@click.option(
    "--track", type=click.Choice(["deepcrack", "open"]), help="Rank among this track alone."
)
@leaderboard.by
@leaderboard.metrics
@leaderboard.form
@click.option(
    "--photos",
    type=options.PATH,
    metavar="DIR",
    help="Only copy the test photos there, for another framework to predict.",
)
@click.option(
    "--predictions",
    type=options.PATH,
    metavar="DIR",
    help="In place of MODEL, its predictions, in a folder for each set.",
)
@click.option(
    "--val-predictions",
    type=options.PATH,
    metavar="DIR",
    help="Its predictions of the validation images of --val-data.",
)
@evaluate.outside_model
@options.runs
@options.as_json
def command(photos: Path | None, form: str, as_json: bool, **settings: Any) -> None:
    """Score a model on public test sets, and rank it among stored results.

    MODEL is a run, trained weights that `crackbench zoo` lists, or an ONNX file. Without one,
    the stored results are shown. The options from --name on are for a model that is not a run.
    """
    from crackbench.api.benchmark import benchmark, benchmark_photos
    from crackbench.report.board import benchmark_text

    form = leaderboard.one_format(form, as_json)
    if photos is not None:
        if any(settings[key] for key in ("run", "model", "predictions", "out")):
            raise click.UsageError("--photos only copies the photos. Leave out the model.")
        benchmark_photos(photos, **{key: settings[key] for key in ("sets", "data", "url")})
        click.echo(f"Wrote {photos}. Save the predictions under the same folders and names.")
        return
    result = benchmark(**settings)
    if form == "json":
        options.print_json(result.to_json())
    else:
        click.echo(benchmark_text(result, settings["metrics"], form))
