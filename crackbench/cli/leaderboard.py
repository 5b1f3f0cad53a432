"""``crackbench leaderboard``."""

from pathlib import Path
from typing import Any

import click

from crackbench.cli import completion, options
from crackbench.errors import CrackbenchError

by = click.option(
    "--by",
    metavar="METRIC",
    shell_complete=completion.metrics,
    default="crack_error",
    show_default=True,
    help="The metric that ranks the runs.",
)
metrics = click.option(
    "--metric",
    "metrics",
    metavar="M",
    shell_complete=completion.metrics,
    multiple=True,
    help="Another metric to show. Repeat it for several.",
)
split = click.option(
    "--split",
    type=click.Choice(["test", "val"]),
    default="test",
    show_default=True,
    help="The images to rank on.",
)
form = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "markdown", "latex", "json"]),
    default="table",
    show_default=True,
    help="How to print the tables.",
)


def one_format(form: str, as_json: bool) -> str:
    """Return the format that ``--format`` and ``--json`` ask for."""
    if as_json and form not in ("table", "json"):
        raise click.UsageError(f"--json and --format {form} ask for two formats. Give one.")
    return "json" if as_json else form


@click.command("leaderboard")
@click.argument("results", metavar="[RESULT]...", type=options.PATH, nargs=-1)
@click.option(
    "--runs",
    type=options.PATH,
    multiple=True,
    help="A folder of stored runs. Repeat it for several.  [default: runs]",
)
@by
@metrics
@split
@click.option("--across", is_flag=True, help="One table of models by test sets, with the mean.")
@click.option("--matrix", is_flag=True, help="Training sets by test sets, for each model.")
@click.option(
    "--conditions", is_flag=True, help="One table of models by test conditions, such as blur."
)
@options.listed("--models", "The only models to rank.")
@options.listed("--sets", "The only sets to rank on.")
@options.listed("--columns", "The only columns to print, such as f1,ods,parameters, or all.")
@form
@click.option("--weights", is_flag=True, help="Rank under other width/tip weights than 0.4/0.6.")
@click.option(
    "--html", type=options.PATH, metavar="FILE", help="Write a self-contained HTML page too."
)
@click.option("--curves", type=options.PATH, metavar="DIR", help="Write curves as PDF and CSV too.")
@click.option(
    "--figure", type=options.PATH, metavar="FILE", help="Draw predictions, as PDF or PNG."
)
@options.listed("--images", "The images that --figure shows.")
@options.as_json
def command(
    results: list[Path],
    runs: list[Path],
    split: str,
    form: str,
    weights: bool,
    across: bool,
    matrix: bool,
    conditions: bool,
    as_json: bool,
    **rest: Any,
) -> None:
    """Rank the stored runs, one board for each set of labels and photos.

    RESULT is a file that `crackbench benchmark --out` wrote. Add --runs to rank runs beside it.
    """
    from crackbench.api.leaderboard import leaderboard
    from crackbench.api.suggest import closing_advice
    from crackbench.io.files import name_list
    from crackbench.ranking import across_sets
    from crackbench.report import closing_text
    from crackbench.report.board import FORMATS, set_tables_text

    form = one_format(form, as_json)
    runs = [*runs, *results] or [Path("runs")]
    joined = across or matrix or conditions
    if (across and matrix) or (joined and (weights or rest["columns"])):
        raise click.UsageError(
            "--across, --matrix, --weights and --columns each ask for another table. Give one. "
            "Across the sets, --sets chooses the columns and --metric adds a table."
        )
    result = leaderboard(runs, split=split, **rest)
    table = across_sets(result, conditions=conditions) if joined else None
    if conditions and table and not table.sets:
        raise CrackbenchError(
            f"No run in {name_list(runs)} was tested under a condition. "
            "Test one with: crackbench evaluate MODEL --test-data DIR --conditions all"
        )
    if form == "json":
        options.print_json(table.matrix_json() if table and matrix else (table or result).to_json())
    elif table and table.rows:
        click.echo(set_tables_text(table, result.asked, form, matrix=matrix))
    elif result.boards:
        click.echo(FORMATS[form](result, weights), nl=form != "table")
        if form == "table":  # the other formats are pasted or parsed whole
            ranked = [
                e.run for board in result.boards for e in board.entries if e.evaluation.has_masks
            ]
            click.echo(closing_text(closing_advice(ranked, result.by)))
    else:
        hint = " Runs made with --no-test show with --split val." if split == "test" else ""
        click.echo(f"No run in {name_list(runs)} has {split} scores.{hint}", err=form != "table")
