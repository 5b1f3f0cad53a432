"""How long a run is asked to be."""

import re
from dataclasses import dataclass

from crackbench.errors import CrackbenchError

_UNITS = {"h": 3600, "m": 60, "min": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?)\s*(h|min|m|s)\s*"


@dataclass(frozen=True)
class Length:
    """A number of steps, or a time, or neither for the config's epochs.

    Attributes:
        steps: The number of steps.
        seconds: The budget for training and validation.
        at_most: Whether the budget only shortens the config's epochs.
    """

    steps: int | None = None
    seconds: float | None = None
    at_most: bool = False

    @classmethod
    def of(cls, steps: int | None, time: str | float | None, option: str = "--time") -> "Length":
        """Read ``--steps`` and ``--time``. A time is text such as ``1h30m``, or seconds."""
        if steps is not None and time is not None:
            raise CrackbenchError(f"Both --steps and {option} set the length. Give one of them.")
        if steps is not None and (not isinstance(steps, int) or steps < 1):
            raise CrackbenchError(f"--steps is {steps!r}. Give a whole number of 1 or more.")
        if time is None:
            return cls(steps)
        seconds = 0.0 if isinstance(time, str) else float(time)
        if isinstance(time, str) and re.fullmatch(f"(?:{_PART})+", text := time.strip().lower()):
            seconds = sum(float(count) * _UNITS[unit] for count, unit in re.findall(_PART, text))
        if not 0 < seconds < float("inf"):
            raise CrackbenchError(f"{option} is {time!r}. Give one such as 90s, 20m or 1h30m.")
        return cls(seconds=seconds)

    def __str__(self) -> str:
        if self.steps:
            return f"--steps {self.steps}"
        if self.seconds and not self.at_most:
            return f"--time {self.seconds:g}s"
        return "neither --steps nor --time"
