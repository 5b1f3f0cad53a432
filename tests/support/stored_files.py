"""Comparing what an earlier release stored with what is read now."""

import pytest


def holds(new, old):
    """Return whether all that was there still is, with the same value."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == pytest.approx(old, abs=1e-3) if isinstance(old, float) else new == old
