"""``crackbench run``."""

import ast
import gc
from pathlib import Path
from typing import Any

import click

from crackbench.cli import completion, options
from crackbench.errors import CrackbenchError

_WORDS = {"true": True, "false": False, "none": None, "null": None}


class KeptCommand(click.Command):
    """A command whose runs keep its command line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Note the words as they were typed."""
        ctx.meta[__name__] = ("crackbench", str(self.name), *args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run it as the current command."""
        from crackbench.runs import Command, running

        with running(Command(ctx.meta[__name__])):
            return super().invoke(ctx)


def _overrides(_context: click.Context, _option: click.Parameter, given: tuple[str]) -> Any:
    overrides: dict[str, Any] = {}
    for item in given:
        key, equals, text = (part.strip() for part in item.partition("="))
        if not (key and equals):
            raise click.BadParameter(f"{item} is not KEY=VALUE, as in batch_size=4.")
        try:
            value = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            value = _WORDS.get(text.lower(), text)
        if overrides.get(key, value) != value:
            raise click.BadParameter(f"{key} is given twice, with two values. Keep one.")
        if inner := next((other for other in overrides if other.startswith(f"{key}.")), None):
            raise click.BadParameter(f"{key} would undo the earlier {inner}. Give {key} first.")
        overrides[key] = value
    return overrides


data_options = options.together(
    click.option(
        "--data",
        type=options.PATH,
        multiple=True,
        help="A folder of photos and labels. Repeat it for several.  [default: generated photos]",
    ),
    click.option(
        "--val-data",
        type=options.PATH,
        multiple=True,
        help="A set to validate on too, without training on it. Repeat it for several. "
        "The word benchmark stands for the benchmark's validation sets.",
    ),
    options.test_data(required=False),
    click.option("--negatives", type=options.PATH, multiple=True, help="Crack-free photos to add."),
    options.crack_value,
)
setting_options = options.together(
    click.option(
        "--set",
        "overrides",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_overrides,
        help="Change a setting, such as optim_wrapper.optimizer.lr=1e-3.",
    ),
    click.option(
        "--device", metavar="X", help="cpu, cuda, cuda:N or mps.  [default: cuda if present]"
    ),
    options.runs,
)


@click.command("run", cls=KeptCommand)
@click.argument(
    "configs", metavar="[CONFIG]...", nargs=-1, type=options.PATH, shell_complete=completion.configs
)
@click.option("--model", metavar="FILE.py:CLASS", multiple=True, help="A plain PyTorch network.")
@click.option("--output", metavar="INDEX_OR_KEY", help="Which of its outputs is the answer.")
@click.option("--loss", metavar="FILE.py:CLASS", help="A loss from a file, or one like FocalLoss.")
@click.option("--from", "start_from", metavar="MODEL", help="Fine-tune a run, or hairline.")
@click.option("--name", help="The run's name.  [default: the config's or the network's]")
@data_options
@click.option("--time", metavar="T", help="The budget for training and validation, such as 20m.")
@click.option("--steps", type=int, help="The number of steps.  [default: the config's epochs]")
@click.option("--seed", type=int, default=0, show_default=True, help="The first seed.")
@click.option("--seeds", type=int, default=1, show_default=True, help="How many seeds to train.")
@click.option("--folds", metavar="K", type=int, help="Cross-validate, with one job for each fold.")
@setting_options
@click.option("--resume", is_flag=True, help="Continue from where the same command stopped.")
@click.option("--no-test", is_flag=True, help="Score the validation images only.")
@options.cluster
@options.as_json
def command(configs: tuple[Path, ...], no_test: bool, as_json: bool, **settings: Any) -> None:
    """Train, score, store and rank models.

    CONFIG is a config file, or the name of a model that `crackbench plugins` lists.
    """
    from crackbench.api.run import run
    from crackbench.cli.allocator import keep_freed_memory
    from crackbench.report import closing_text
    from crackbench.report.board import leaderboard_text

    keep_freed_memory()
    gc.set_threshold(*gc.get_threshold()[:2], 100)  # a full search of the libraries takes 0.5 s
    outcome = run(configs, test=not no_test, **settings)
    if not outcome.runs:  # under torchrun, the first process speaks for all
        return
    if as_json:
        options.print_json(outcome.to_json())
    else:
        click.echo(leaderboard_text(outcome.leaderboard) + closing_text(outcome.advice))
    if outcome.failures:
        raise CrackbenchError("\n".join(["Not every job finished.", *outcome.failures]))
