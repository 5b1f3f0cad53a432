"""The learning rate and the validations, as shares of a run of any length."""

import math

from crackbench.config import Settings


def rate_factor(schedule: Settings, step: int, steps: int) -> float:
    """Return the multiple of the first rate that a step, counted from 0, learns at."""
    if schedule["shape"] == "piecewise":
        factor = schedule["drop_factor"] ** (step * (schedule["drops"] + 1) // steps)
    else:
        factor = (1 + math.cos(math.pi * step / steps)) / 2
    warmup = schedule["warmup"] * steps
    return float(factor * min(1, (step + 1) / warmup) if warmup else factor)


def validation_steps(steps: int, validations: int) -> list[int]:
    """Return the numbers of finished steps after which to validate. The last is among them."""
    # Closer than this, two checkpoints differ by noise, and validating outweighs training.
    count = min(validations, max(1, steps // 50))
    return [steps * (index + 1) // count for index in range(count)]
