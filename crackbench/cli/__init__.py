"""The ``crackbench`` command. Each subcommand imports its work only when it runs."""

import atexit
import gc
import io
import logging
import sys
from copy import copy
from importlib import import_module
from typing import Any

import click

from crackbench.engine.runtime import ranks
from crackbench.errors import CrackbenchError
from crackbench.progress import log

COMMANDS = (
    "run",
    "score",
    "benchmark",
    "zoo",
    "leaderboard",
    "compare",
    "suggest",
    "tune",
    "evaluate",
    "measure",
    "review",
    "marker",
    "predict",
    "export",
    "data",
    "plugins",
)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up on each call: a progress bar swaps the stream to keep lines above itself.
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def _refuse_repeats(command: click.Command, args: list[str]) -> None:
    """Refuse an option that is given with two values, of which click would keep the last."""
    if isinstance(command, click.Group):
        if args and args[0] in command.commands:
            _refuse_repeats(command.commands[args[0]], args[1:])
        return
    params = [copy(param) for param in command.params]
    single = [p for p in params if isinstance(p, click.Option) and not (p.multiple or p.is_flag)]
    for option in single:
        option.multiple = True
    twin = click.Command(command.name, params=params)
    given = twin.make_parser(click.Context(twin, resilient_parsing=True)).parse_args(list(args))[0]
    for option in single:
        if len(set(given.get(str(option.name), ()))) > 1:
            raise click.UsageError(f"{option.opts[0]} is given twice, and takes one value.")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"crackbench.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        notes = _Notes()
        log.addHandler(notes)
        log.setLevel(logging.ERROR if ranks.own() else logging.INFO)
        log.propagate = False
        try:
            return super().invoke(ctx)
        except CrackbenchError as error:
            raise click.ClickException(str(error)) from error
        except ImportError as error:
            if not any(library in str(error) for library in ("libGL", "libglib", "libgthread")):
                raise
            raise click.ClickException(
                f"OpenCV needs a system library ({error}).\n"
                "On Debian or Ubuntu: apt-get install libgl1 libglib2.0-0"
            ) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error}\nCheck the path, its permissions and the free space on its disk."
            ) from error
        finally:
            log.removeHandler(notes)
            log.propagate = True


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crackbench")
def main() -> None:
    """Train and rank crack segmentation models by width and tips, and measure cracks in photos."""
    # On its way out, Python would spend up to a second searching the libraries for garbage.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):  # Windows gives a pipe a code page of 256 letters
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
