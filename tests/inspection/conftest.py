import json
import shlex

import numpy as np
import pytest
from click.testing import CliRunner

from crackbench.api import measure as api
from crackbench.cli import main
from crackbench.inference import LoadedModel, Tiling


@pytest.fixture
def tiles_seen(monkeypatch):
    """Make any --model one that takes dark pixels for cracks, and count what it is shown."""
    seen = []

    def network(tile):
        seen.append(tile.shape)
        return 1 - tile[..., 0].astype(np.float32) / 255

    def open_model(name, conventions):
        return LoadedModel(name, network, name, Tiling(), trained_on=["walls"])

    monkeypatch.setattr(api, "locate_model", lambda model, runs: model or "usual")
    monkeypatch.setattr(api, "open_model", open_model)
    return seen


@pytest.fixture
def command(tiles_seen, tmp_path, monkeypatch):
    """Run ``measure`` in an empty folder. Return its inventory, or its messages if it has none."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(main, ["measure", *shlex.split(line), "--json"])
        assert result.exit_code == status, (result.stderr, result.exception)
        return json.loads(result.stdout) if result.stdout else result.stderr

    return run
