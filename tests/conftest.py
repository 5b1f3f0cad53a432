import os
import shutil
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


@pytest.fixture(scope="session")
def small_set(tmp_path_factory):
    """Twenty generated photos of 96 px, split 7:2:1. Tests must leave them as they are."""
    from training_jobs import make_data

    return make_data(tmp_path_factory.mktemp("data") / "walls")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    name = os.environ.get("TEST_BROWSER", "chromium")
    if not (program := shutil.which(name) or shutil.which(f"{name}-browser")):
        pytest.skip(f"{name} is not on the PATH")
    with sync_playwright() as playwright:
        if name.startswith("firefox"):
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            yield playwright.chromium.launch(executable_path=program)
