from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """Return the folder of a public set kept beside the checkout, or skip the test."""

    def folder(name):
        path = Path(__file__).resolve().parents[2] / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"the public set {name} is not beside the checkout")
        return path

    return folder
