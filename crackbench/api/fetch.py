"""Downloading a public dataset."""

from pathlib import Path

from crackbench.data.fetch import FetchedSet, fetch


def data_fetch(name: str, *, out: str | Path | None = None, url: str | None = None) -> FetchedSet:
    """Download a public set from its authors, with its credit and terms in ``CREDIT.md``.

    >>> data_fetch("uav75").pairs  # doctest: +SKIP
    75
    >>> data_fetch("uav57")
    Traceback (most recent call last):
    crackbench.errors.CrackbenchError: There is no public set called uav57. Did you mean uav75?

    Args:
        name: ``crackforest``, ``crackmap``, ``deepcrack``, ``facades``, ``marble``, ``masonry``,
            ``plaster``, ``textures`` or ``uav75``.
        out: A new or empty folder; by default the set's name, in the current folder.
        url: A mirror of the same zip file.
    """
    return fetch(name, None if out is None else Path(out), url)
