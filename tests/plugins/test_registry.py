import json
import shutil
from pathlib import Path

import pytest

from crackbench.plugins import builtin
from crackbench.plugins.registry import Registry, registry

KINDS = ("metrics", "augmentations", "models")
SOUND = "[Metric('sound', lambda pair: 1.0, True, description='Always one')]"


def names(listing, kind="metrics"):
    return {entry["name"] for entry in listing[kind]}


@pytest.mark.parametrize("kind", KINDS)
def test_built_ins_come_through_their_hook_and_no_other_way(kind, monkeypatch):
    def built_in(known):
        records = getattr(known, kind).values()
        return [record for record in records if known.origin(record) == "crackbench"]

    assert built_in(Registry()) == getattr(builtin, f"crackbench_{kind}")() != []
    monkeypatch.delattr(builtin, f"crackbench_{kind}")
    assert built_in(Registry()) == []


def test_each_kind_is_listed_with_its_package(offer, command):
    offer("fake-metric", "metrics", SOUND)
    offer("fake-change", "augmentations", "[Augmentation('same', lambda p, m, rng: (p, m))]")
    offer("fake-model", "models", "[Model('tiny', __file__)]")
    listing = json.loads(command("plugins --json").stdout)
    packages = {(kind, e["name"]): e["package"] for kind in KINDS for e in listing[kind]}
    assert packages["metrics", "sound"] == "fake-metric"
    assert packages["augmentations", "same"] == "fake-change"
    assert packages["models", "tiny"] == "fake-model"
    assert packages["metrics", "ecwi"] == packages["models", "unet"] == "crackbench"
    assert listing["problems"] == []
    rows = [line.split() for line in command("plugins").stdout.splitlines()]
    assert ["sound", "fake-metric", "Always", "one"] in rows


def test_what_a_plugin_prints_stays_out_of_the_json(install, command):
    install(
        "fake-talker",
        """
        print("imported")
        @hookimpl
        def crackbench_metrics():
            print("called")
            return []
        """,
    )
    result = command("plugins --json")
    assert "dice" in names(json.loads(result.stdout))
    assert result.stderr.split() == ["imported", "called"]


def assert_left_out(offer, command, cause):
    offer("fake-sound", "metrics", SOUND)
    result = command("plugins --json")
    listing = json.loads(result.stdout)
    (problem,) = listing["problems"]
    assert "fake-broken" in problem and cause in problem and problem in result.stderr
    assert {"sound", "dice"} <= names(listing)
    assert all(entry["package"] != "fake-broken" for kind in KINDS for entry in listing[kind])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "no_such_library"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("", "a module with a hook"),
    ],
)
def test_a_plugin_that_does_not_load_is_named_and_left_out(source, cause, install, offer, command):
    install("fake-broken", source)
    assert_left_out(offer, command, cause)


@pytest.mark.parametrize(
    ("kind", "expression", "cause"),
    [
        ("metrics", "1 / 0", "ZeroDivisionError"),
        ("metrics", "None", "a list of crackbench.Metric"),
        ("metrics", "Metric('m', len, True)", "a list of crackbench.Metric"),
        ("metrics", "[Augmentation('m', len)]", "a list of crackbench.Metric"),
        ("metrics", "[Metric('two words', len, True)]", "name='two words'"),
        ("metrics", "[Metric('all', len, True)]", "name='all'"),
        ("metrics", "[Metric('m', 0.5, True)]", "measure=0.5"),
        ("metrics", "[Metric('m', len, 'lower')]", "higher_is_better='lower'"),
        ("metrics", "[Metric('m', len, True, version='1/2')]", "version='1/2'"),
        ("metrics", "[Metric('m', len, True, reduce='max')]", "reduce='max'"),
        ("augmentations", "[Augmentation('a', None)]", "apply=None"),
        ("augmentations", "[Augmentation('a', len, description=None)]", "description=None"),
        ("models", "[Model('m', 'lost.py')]", "config='lost.py'"),
        ("models", "[Model('m', __file__, modules=('net'))]", "modules='net'"),
    ],
)
def test_a_hook_that_fails_is_named_and_left_out(kind, expression, cause, offer, command):
    offer("fake-broken", kind, expression)
    assert_left_out(offer, command, cause)


@pytest.mark.parametrize(
    ("kind", "record", "first"),
    [
        ("metrics", "Metric('dice', len, True)", "crackbench"),
        ("metrics", "Metric('Dice', len, True)", "crackbench"),
        ("metrics", "Metric('sound', len, True)", "fake-sound"),
        ("augmentations", "Augmentation('flip', len)", "crackbench"),
        ("models", "Model('unet', __file__)", "crackbench"),
    ],
)
def test_a_duplicate_name_is_an_error_that_names_both_packages(kind, record, first, offer, command):
    offer("fake-sound", "metrics", SOUND)
    offer("fake-twin", kind, f"[{record}]")
    result = command("plugins")
    assert result.exit_code == 1
    assert f"both {first} and fake-twin" in result.stderr


@pytest.mark.parametrize(
    ("source", "mend"),
    [
        ("@hookimpl\ndef crackbench_metric(): ...", "Did you mean crackbench_metrics?"),
        ("def crackbench_metric(): ...", "Did you mean crackbench_metrics?"),
        ("@hookimpl(specname='crackbench_model')\ndef f(): ...", "mean crackbench_models?"),
        ("def crackbench_metrics(): ...", "@crackbench.hookimpl"),
        ("@hookimpl\ndef crackbench_metrics(config): ...", "takes arguments"),
    ],
)
def test_a_hook_that_would_never_be_called_is_an_error(source, mend, install, command):
    install("fake-typo", source)
    result = command("plugins")
    assert result.exit_code == 1
    assert "fake-typo" in result.stderr and mend in result.stderr


def test_a_metric_that_is_not_a_default_is_measured_only_by_name(offer):
    offer("fake-slow", "metrics", "[Metric('slow', len, True, default=False)]")
    assert "slow" not in [metric.name for metric in registry().pick_metrics()]
    assert [metric.name for metric in registry().pick_metrics(["slow"])] == ["slow"]


def test_listing_and_scoring_import_no_torch_with_the_smp_plugin(site, install, python):
    source = Path(__file__).parents[2] / "plugins" / "smp" / "crackbench_smp"
    shutil.copytree(source, site / source.name)
    install("crackbench-smp")
    result = python(
        "-c",
        "import sys, numpy, crackbench\n"
        "print(*(model['name'] for model in crackbench.list_plugins()['models']))\n"
        "crackbench.score(numpy.eye(32, dtype=bool), numpy.eye(32, dtype=bool))\n"
        "print(*sys.modules)",
    )
    assert result.returncode == 0, result.stderr
    models, modules = (set(line.split()) for line in result.stdout.splitlines())
    assert "smp_unet_r18" in models and "crackbench_smp" in modules
    assert not modules & {"torch", "timm", "mmengine", "mmseg", "segmentation_models_pytorch"}
