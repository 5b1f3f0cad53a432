"""A transformer's matrices in 8 bits: a quarter of the size, and twice the speed on a CPU.

A few of a transformer's channels are far larger than the rest, and would take up all 256 levels.
So each layer's inputs are first evened out, and its weights take the difference (SmoothQuant).
"""

import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn

from crackbench.engine.networks.transformer import PATCH_PX, WINDOW, WindowedTransformer
from crackbench.generator import generate_photo

PHOTOS = 8  # the large channels are the same on any photo
PREFIX = "segmentor."  # of a weight's name in the graph


class _Smoothed(nn.Module):
    """A linear layer, given the largest value of each of its inputs."""

    def __init__(self, layer: nn.Linear, largest: Tensor) -> None:
        super().__init__()
        weight = layer.weight.detach()
        factors = ((largest + 1e-5) / (weight.abs().amax(0) + 1e-5)).sqrt()
        self.input_scale = nn.Parameter(1 / factors)
        self.weight = nn.Parameter((weight * factors).T.contiguous())
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs * self.input_scale) @ self.weight + self.bias


def has_transformer(segmentor: Any) -> bool:
    """Return whether a model has a part that is exported in 8 bits."""
    return isinstance(getattr(segmentor, "transformer", None), WindowedTransformer)


def smooth(segmentor: Any) -> None:
    """Even out the transformer's layers in place. What they compute stays the same."""
    transformer, rng = segmentor.transformer, np.random.default_rng(0)
    photos = np.stack([generate_photo(rng, WINDOW * PATCH_PX).photo for _ in range(PHOTOS)])
    layers = {n: each for n, each in transformer.named_modules() if isinstance(each, nn.Linear)}
    largest = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        largest[layer] = inputs[0].abs().amax((0, 1))

    for layer in layers.values():
        layer.register_forward_pre_hook(note)
    with torch.no_grad():
        transformer(segmentor.data_preprocessor.normalise(torch.from_numpy(photos)))
    for name, layer in layers.items():
        transformer.set_submodule(name, _Smoothed(layer, largest[layer]))


def quantised(graph: onnx.ModelProto) -> onnx.ModelProto:
    """Return the graph of a smoothed model with its transformer's matrices in 8 bits."""
    from onnxruntime.quantization import quantize_dynamic

    matrices = {each.name for each in graph.graph.initializer if ".transformer." in each.name}
    nodes = [n.name for n in graph.graph.node if n.op_type == "MatMul" and n.input[1] in matrices]
    # It gives advice through the root logger, which that would set up for the whole program.
    logging.root.addHandler(unheard := logging.NullHandler())
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.onnx"
            # With the weights' full range, the sums overflow on a CPU that lacks VNNI.
            quantize_dynamic(
                graph,
                path,
                ["MatMul"],
                per_channel=True,
                reduce_range=True,
                nodes_to_quantize=nodes,
            )
            result = onnx.load(path)
    finally:
        logging.root.removeHandler(unheard)
    result.graph.ClearField("value_info")
    return result


def weights_in(file: Path) -> dict[str, Tensor]:
    """Return the state of the model that an ONNX file was exported from."""
    graph = onnx.load_from_string(file.read_bytes()).graph
    arrays = {each.name: to_array(each) for each in graph.initializer}
    # Of two equal weights, the exporter stores one. Shipped weights may be stored in 16 bits.
    for node in graph.node:
        if node.op_type in ("Identity", "Cast") and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]]
    for layer in [n.removesuffix("input_scale") for n in arrays if n.endswith(".input_scale")]:
        levels = arrays.pop(f"{layer}weight_quantized") - arrays.pop(f"{layer}weight_zero_point")
        weight = levels * arrays.pop(f"{layer}weight_scale")
        arrays[f"{layer}weight"] = weight.T * arrays.pop(f"{layer}input_scale")
    return {n.removeprefix(PREFIX): torch.tensor(array) for n, array in arrays.items()}
