"""``crackbench evaluate``."""

from typing import Any

import click

from crackbench.cli import completion, options

outside_model = options.together(
    click.option("--model", metavar="FILE.py:CLASS", help="A PyTorch network, in place of MODEL."),
    click.option("--weights", type=options.PATH, metavar="FILE", help="That network's checkpoint."),
    click.option("--name", help="The row's name.  [default: the file's or the network's]"),
    options.listed("--trained-on", "The names of the sets that it was trained on."),
    click.option("--val-data", type=options.PATH, help="A set to choose its post-processing on."),
    click.option("--threshold", type=float, help="Its threshold.  [default: its own, or 0.5]"),
    options.conventions,
    options.crack_value,
)
"""The options for a model that is not a run."""


@click.command("evaluate")
@click.argument("run", metavar="[MODEL]", required=False, shell_complete=completion.models)
@options.test_data(required=True)
@options.listed(
    "--conditions",
    "Test under these too: blur, noise, jpeg, darkness, shadow, scale, all, or any augmentation.",
)
@outside_model
@options.runs
@options.as_json
def command(as_json: bool, **settings: Any) -> None:
    """Score any model on test sets, without training.

    MODEL is a run, a shipped model or an ONNX file. The options from --name to --prediction-kind
    are for a model that is not a run.
    """
    from crackbench.api.evaluate import evaluate
    from crackbench.ranking import across_sets
    from crackbench.report.board import leaderboard_text, set_tables_text

    result = evaluate(**settings)
    if as_json:
        options.print_json(result.to_json())
    elif settings["conditions"]:
        table = across_sets(result, conditions=True)
        click.echo(set_tables_text(table, (), "table", matrix=False))
    else:
        click.echo(leaderboard_text(result))
