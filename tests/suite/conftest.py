import shutil

import pytest
from small_suite import make_sets

from crackbench.suite import results, sets


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    return folder, make_sets(folder)


@pytest.fixture
def data(published, tmp_path, monkeypatch):
    """A copy of the small suite, which takes the place of the real one and has no results yet."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CRACKBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sets, "_listed", lambda: published[1])
    monkeypatch.setattr(results, "STORED", tmp_path / "stored")
    return shutil.copytree(published[0], tmp_path / "data")
