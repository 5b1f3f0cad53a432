"""``crackbench score``."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crackbench.cli import completion, options

if TYPE_CHECKING:
    from crackbench.scoring.set_scores import Scores


@click.command("score")
@click.argument("predictions", type=options.PATH)
@click.argument("labels", type=options.PATH, required=False)
@click.option(
    "--metric",
    "metrics",
    metavar="M",
    shell_complete=completion.metrics,
    multiple=True,
    help="A metric's name, or default, or all. Repeat it for several.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="From 0 to 1; a pixel above it is crack.  [default: 0.5]",
)
@click.option("--name", metavar="N", help="Enter the result in the leaderboard under this name.")
@options.runs
@click.option(
    "--report", type=options.PATH, help="A folder for a report: tables, pictures and an HTML page."
)
@click.option(
    "--pictures",
    type=click.IntRange(min=0),
    default=10,
    show_default=True,
    help="How many of the worst images the report draws.",
)
@click.option("--mm-per-px", type=float, metavar="S", help="Give widths and radii in mm.")
@options.crack_value
@click.option(
    "--prediction-kind",
    type=click.Choice(["probabilities", "logits", "black-on-white"]),
    help="What the predictions' values are, where they do not show it.",
)
@click.option("--predicted-class", metavar="C", help="The crack's class among the predicted ones.")
@click.option(
    "--split",
    type=click.Choice(["train", "val", "test"]),
    default="test",
    show_default=True,
    help="Which images of a whole dataset to score.",
)
@click.option(
    "--val-predictions",
    type=options.PATH,
    help="Choose the threshold and the post-processing on these validation predictions.",
)
@click.option(
    "--val-labels", type=options.PATH, help="Their labels, unless beside them or in the dataset."
)
@click.option(
    "--choose-by",
    metavar="M",
    default="crack_error",
    show_default=True,
    help="The metric that chooses the settings on validation images.",
)
@click.option("--opening", type=int, metavar="PX", help="Morphological opening: the square's side.")
@click.option("--closing", type=int, metavar="PX", help="Morphological closing: the square's side.")
@click.option(
    "--min-area", type=int, metavar="PX", help="Remove predicted regions of fewer pixels."
)
@click.option(
    "--width-weight", type=float, help="Add weighted scores with this weight on width, not 0.4."
)
@click.option("--tolerance-px", type=float, metavar="PX", help="Add F1 with this tolerance.")
@click.option(
    "--paper-window-px",
    type=int,
    metavar="PX",
    help="Add the paper's literal tip error with this window, not 11.",
)
@click.option(
    "--paper-curvature",
    type=click.Choice(["mean", "largest"]),
    help="Add the paper's literal tip error with this curvature.",
)
@options.cluster
@options.as_json
def command(predictions: Path, labels: Path | None, as_json: bool, **settings: Any) -> None:
    """Score PREDICTIONS from any framework against LABELS.

    Give two files, two folders, a folder and a whole dataset, or one folder of pairs such as
    wall_pred.png and wall_gt.png. Predictions are masks or grey scores, as images or .npy files,
    or shapes, as YOLO and COCO tools save them.
    """
    from crackbench.api.score import score

    scores = score(predictions, labels, **settings)
    if as_json:
        options.print_json(scores.to_json())
    else:
        click.echo("\n".join(_lines(scores)))


def _lines(scores: Scores) -> list[str]:
    from crackbench.io.terminal import columns
    from crackbench.report.score.score_table import HEADER, heading, notes, rows

    table = [HEADER, *rows(scores)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    # The descriptions come last, and are left out where they would wrap.
    fits = sum(widths) + 2 * len(widths) <= shutil.get_terminal_size().columns
    lines = [heading(scores), "", *columns(table if fits else [r[:-1] for r in table], "<><>><<")]
    lines += notes(scores)
    if scores.details["threshold_from"] == "default":
        lines.append("To choose the threshold as trained runs do, give --val-predictions.")
    written = {"run": "Stored as", "report": "Report:"}
    return lines + [
        f"\n{written[key]} {scores.details[key]}" for key in written if key in scores.details
    ]
