"""Downloading a public dataset."""

from pathlib import Path

from crackbench.data.fetch import FetchedSet, fetch
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.plugins.registry import registry


def data_fetch(name: str, *, out: str | Path | None = None, url: str | None = None) -> FetchedSet:
    """Download a public set from its authors, with its credit and terms in ``CREDIT.md``.

    >>> data_fetch("uav75").pairs  # doctest: +SKIP
    75
    >>> data_fetch("uav57")
    Traceback (most recent call last):
    crackbench.errors.CrackbenchError: There is no public set called uav57. Did you mean uav75?

    Args:
        name: ``crackforest``, ``crackmap``, ``deepcrack``, ``facades``, ``marble``, ``masonry``,
            ``plaster``, ``textures``, ``uav75``, or a plugin's set.
        out: A new or empty folder; by default the set's name, in the current folder.
        url: A mirror of the same zip file.
    """
    known = {each.name.lower(): each for each in registry().datasets.values()}
    if name.lower() not in known:
        hint = did_you_mean(name.lower(), known)
        raise CrackbenchError(f"There is no public set called {name}. {hint}")
    return fetch(known[name.lower()], None if out is None else Path(out), url)
