import importlib
import os
import subprocess
import sys
import textwrap

import pytest
from click.testing import CliRunner

from crackbench.cli import main
from crackbench.plugins.registry import registry


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder of packages that this process and those it starts can see."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    # A module that is rewritten within a second would be read from its old bytecode.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    registry.cache_clear()
    yield folder
    registry.cache_clear()
    for module in folder.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def install(site):
    """Install or replace a distribution, with one module made from this source if there is any."""

    def install(package, source=None):
        module = package.replace("-", "_")
        info = site / f"{module}-1.0.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[crackbench]\n{module} = {module}\n")
        if source is not None:
            names = "from crackbench import Augmentation, Metric, Model, hookimpl\n"
            (site / f"{module}.py").write_text(names + textwrap.dedent(source))
            sys.modules.pop(module, None)
        # importlib.metadata trusts a folder's listing while its time stamp stands.
        os.utime(site, (0, len(list(site.iterdir()))))
        importlib.invalidate_caches()
        registry.cache_clear()

    return install


@pytest.fixture
def offer(install):
    """Install a distribution whose one hook returns this expression."""

    def offer(package, kind, expression):
        install(package, f"@hookimpl\ndef crackbench_{kind}():\n    return {expression}\n")

    return offer


@pytest.fixture
def command(site):
    """Run a command in this process."""
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


@pytest.fixture
def python(site):
    """Run a new interpreter."""
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=False
    )
