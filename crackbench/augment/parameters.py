"""The numbers that a config gives to an augmentation: checks on them, and draws from them."""

import math
from numbers import Real

import numpy as np

from crackbench.errors import CrackbenchError


def check_number(augmentation: str, name: str, value: object, least: float, most: float) -> None:
    """Refuse a parameter that is not a number from ``least`` to ``most``."""
    if isinstance(value, bool) or not (isinstance(value, Real) and least <= float(value) <= most):
        raise CrackbenchError(
            f"The augmentation {augmentation} has {name}={value!r}. "
            f"Set {name} to a number from {least:g} to {most:g}."
        )


def check_range(augmentation: str, low: float, high: float, least: float, most: float) -> None:
    """Refuse a range that is upside down or reaches outside ``least`` to ``most``."""
    check_number(augmentation, "low", low, least, most)
    check_number(augmentation, "high", high, least, most)
    if low > high:
        raise CrackbenchError(
            f"The augmentation {augmentation} has low={low:g} above high={high:g}. "
            "Set low to at most high."
        )


def by_chance(augmentation: str, probability: float, rng: np.random.Generator) -> bool:
    """Return whether an augmentation acts on this crop."""
    check_number(augmentation, "probability", probability, 0, 1)
    return rng.random() < probability


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Return a number whose logarithm is uniform."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))
