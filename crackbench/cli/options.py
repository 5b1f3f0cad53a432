"""Options and output that several commands share."""

import json
import re
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from crackbench.cli import completion

Option = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
runs = click.option(
    "--runs", type=PATH, default="runs", show_default=True, help="The folder of stored runs."
)
model = click.option(
    "--model",
    metavar="M",
    shell_complete=completion.models,
    help="A run, an ONNX file, or hairline_tiny.open, which is faster.  [default: hairline]",
)
cluster = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to share the work.")
crack_value = click.option(
    "--crack-value", metavar="V", help="The crack's value or class, where labels hold several."
)


def together(*several: Option) -> Option:
    """Return some options as one, in their order."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(several), command)


conventions = together(
    click.option(
        "--normalise",
        metavar="HOW",
        help="Input scaling: imagenet, unit, symmetric, none, or MEANS/SDS.",
    ),
    click.option("--bgr", is_flag=True, help="The network takes BGR, not RGB."),
    click.option(
        "--output", metavar="INDEX_OR_KEY", help="Which of several outputs is the answer."
    ),
    click.option("--predicted-class", type=int, metavar="N", help="The crack's class index."),
    click.option(
        "--prediction-kind",
        type=click.Choice(["logits", "probabilities"]),
        help="What the network outputs, if its values do not show it.",
    ),
)
"""The options that explain a network from another program."""


def listed(flag: str, help: str, metavar: str = "A,B") -> Option:
    """Return an option that takes names, repeated or between commas outside of brackets."""

    def split(_context: click.Context, _option: click.Parameter, given: tuple[str]) -> list[str]:
        parts = (part.strip() for text in given for part in re.split(r",(?![^(]*\))", text))
        return [part for part in parts if part]

    return click.option(flag, metavar=metavar, multiple=True, callback=split, help=help)


def print_json(result: Any) -> None:
    """Write a result to standard output as strict JSON."""
    json.dump(result, sys.stdout, indent=2, allow_nan=False)
    print()


def test_data(*, required: bool) -> Option:
    """Return the option that names sets to score a model on."""
    return click.option(
        "--test-data",
        type=PATH,
        multiple=True,
        required=required,
        help="A set to score on, without training on it. Repeat it for several.",
    )
