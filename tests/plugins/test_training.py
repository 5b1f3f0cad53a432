import json
from pathlib import Path

import pytest

import crackbench

RUN = "run tiny --data cracks --steps 2 --set crop_size=64 --set batch_size=2 --json"
CONFIG = """
_base_ = ["{{$CRACKBENCH:}}/configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(type="FakeTiny"),
    decode_head=dict(type="LogitsHead", loss_decode=dict(type="CrossEntropyDice")),
)
"""
NETWORK = """
from mmseg.registry import MODELS
from torch import nn

@MODELS.register_module(force=True)
class FakeTiny(nn.Conv2d):
    def __init__(self):
        super().__init__(3, 1, 1)

    def forward(self, image):
        return (super().forward(image),)
"""


@pytest.fixture(autouse=True)
def tiny(site, offer):
    """A plugin's model, and a set to train it on."""
    crackbench.data_generate("cracks", count=12, size=64)
    Path("tiny_config.py").write_text(CONFIG)
    (site / "fake_network.py").write_text(NETWORK)
    offer("fake-model", "models", "[Model('tiny', 'tiny_config.py', modules=('fake_network',))]")


def test_broken_plugins_are_named_and_cost_no_training(install, offer, command):
    install("fake-unloadable", "import no_such_library")
    offer("fake-hook", "augmentations", "1 / 0")
    offer("fake-lost", "models", "[Model('lost', __file__, modules=('no_such_module',))]")
    offer("fake-raises", "metrics", "[Metric('raises', lambda pair: 1 / 0, True)]")
    offer("fake-words", "metrics", "[Metric('words', lambda pair: 'good', True)]")
    offer("fake-mean", "metrics", "[Metric('unreduced', lambda p: 1, True, reduce=lambda v: {})]")
    result = command(f"{RUN} --set select_by=raises")
    assert result.exit_code == 0, result.stderr
    for package in ("fake-unloadable", "fake-hook", "fake-raises", "fake-words", "fake-mean"):
        assert package in result.stderr
    outcome = json.loads(result.stdout)
    (run,) = outcome["runs"]
    assert run["selection"]["metric"] == "crack_error"
    assert Path(run["folder"], "weights.safetensors").is_file()
    figures = outcome["boards"][0]["rows"][0]["metrics"]
    assert figures["dice"] is not None
    assert figures["raises"] is figures["words"] is figures["unreduced"] is None


def test_a_duplicate_name_stops_the_command_before_it_trains(offer, command):
    offer("fake-twin", "metrics", "[Metric('dice', len, True)]")
    result = command(RUN)
    assert result.exit_code == 1 and "fake-twin" in result.stderr
    assert "Training" not in result.stderr and not Path("runs").exists()


def test_a_model_whose_module_cannot_be_imported_names_its_plugin(offer, command):
    Path("lost.py").write_text(CONFIG.replace("FakeTiny", "FakeLost"))
    offer("fake-lost", "models", "[Model('lost', 'lost.py', modules=('no_such_module',))]")
    result = command(RUN.replace("tiny", "lost"))
    assert result.exit_code == 1
    assert "fake-lost" in result.stderr and "no_such_module" in result.stderr


def test_a_plugins_augmentation_runs_in_a_spawned_worker(install, command):
    install(
        "fake-witness",
        """
        import multiprocessing

        def witness(photo, mask, rng, *, word):
            with open("witness.txt", "a") as file:
                print(word, type(multiprocessing.current_process()).__name__, file=file)
            return photo, mask

        @hookimpl
        def crackbench_augmentations():
            # A lambda cannot be pickled, so the worker has to load the plugin itself.
            return [Augmentation("witness", lambda *crop, **given: witness(*crop, **given))]
        """,
    )
    result = command(f"{RUN} --set workers=1 --set augmentations.witness.word=seen")
    assert result.exit_code == 0, result.stderr
    assert Path("witness.txt").read_text().splitlines().count("seen SpawnProcess") == 4
