"""What a GPU is given. None is at hand, so its session runs on the CPU."""

import numpy as np
import onnx
import onnxruntime
import pytest

from crackbench.generator import generate_photo
from crackbench.inference import SHIPPED, OnnxFile

CPU = "CPUExecutionProvider"
FILE = SHIPPED["hairline"].file


@pytest.fixture
def offer(monkeypatch):
    """Make ONNX Runtime list a provider, and return each graph and providers that it is given."""
    asked, session = [], onnxruntime.InferenceSession

    def offer(provider, *, starts):
        class Session(session):
            def __init__(self, content, options, providers):
                asked.append((onnx.load_from_string(content).graph, providers))
                super().__init__(content, options, [CPU])

            def get_providers(self):
                return [provider, CPU] if starts else [CPU]

        monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [provider, CPU])
        return asked

    return offer


def is_8_bit(graph):
    return any("Integer" in node.op_type or "Quantize" in node.op_type for node in graph.node)


@pytest.mark.parametrize("provider", ["CUDAExecutionProvider", "CoreMLExecutionProvider"])
def test_a_gpu_gets_the_same_weights_in_floats(provider, offer):
    photo = {"photo": generate_photo(np.random.default_rng(3), width_px=6).photo[None]}
    (in_8_bits,) = OnnxFile(FILE).run(photo)
    asked = offer(provider, starts=True)
    (in_floats,) = OnnxFile(FILE).run(photo)
    ((graph, providers),) = asked
    assert providers[0][0] == provider and not is_8_bit(graph)
    one, other = in_8_bits > 0.5, in_floats > 0.5
    assert (one & other).sum() > 0.97 * (one | other).sum() > 0


def test_the_cpu_keeps_its_8_bits_when_a_listed_gpu_does_not_start(offer):
    asked = offer("CUDAExecutionProvider", starts=False)
    OnnxFile(FILE)
    assert is_8_bit(asked[-1][0]) and asked[-1][1] == [CPU]
