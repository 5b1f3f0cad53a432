"""A user's network with weights that were trained elsewhere. The weights never run code."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from crackbench.config import code_digest
from crackbench.engine.networks.plain import PlainNetwork, named_tensors
from crackbench.engine.runtime import Hardware, quietly
from crackbench.engine.user_code import user_code
from crackbench.errors import CrackbenchError, describe
from crackbench.inference.foreign import Array, Graph
from crackbench.io.files import name_list
from crackbench.progress import log

SKIPPED = (
    *(f"numpy.{c}.multiarray.{f}" for c in ("core", "_core") for f in ("scalar", "_reconstruct")),
    *("numpy.dtype", "numpy.ndarray", "argparse.Namespace"),
)
"""What training scripts save beside the weights, as their best score or their options."""


class _Skipped:
    """Is built in place of such an object, so that none of its own code runs."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


@contextmanager
def checkpoint_graph(source: str, weights: Path) -> Iterator[tuple[Graph, str]]:
    """Yield the network ``FILE.py:NAME`` with its weights, and a hash of its code."""
    settings = {"custom_imports": {}, "model": {"type": "PlainNetwork", "source": source}}
    with quietly(), user_code(settings, Path(source.rpartition(":")[0])) as code:
        with torch.random.fork_rng([]):  # its layers draw first weights, which are replaced at once
            network = PlainNetwork(source).network
        _load(network, source, weights)
        device = Hardware.choose(None, "float32").device
        yield _graph(source, network.to(device).eval()), code.digest


@contextmanager
def module_graph(network: Any) -> Iterator[tuple[Graph, str]]:
    """Yield a caller's module, with a hash of its code, settings and weights. It is left as is."""
    if not isinstance(network, nn.Module):
        raise CrackbenchError(
            f"A {type(network).__name__} cannot be scored. Give a run, a shipped model or an ONNX "
            "file by its name, or give a torch.nn.Module."
        )
    modes = {layer: layer.training for layer in network.modules()}
    try:
        network.eval()
        settings = [(type(m), [v for k, v in vars(m).items() if k[0] != "_"]) for m in modes]
        digest = hashlib.sha256(code_digest(settings))
        for tensor in (*network.parameters(), *network.buffers()):
            digest.update(tensor.detach().cpu().double().numpy().tobytes())
        yield _graph(type(network).__name__, network), digest.hexdigest()
    finally:
        for layer, training in modes.items():
            layer.training = training


def _graph(name: str, network: nn.Module) -> Graph:
    like = next(filter(Tensor.is_floating_point, network.parameters()), torch.zeros(0))

    def run(batch: Array) -> dict[str, Array]:
        with torch.no_grad():
            outputs = named_tensors(network(torch.from_numpy(batch).to(like)))
        return {k: (v.float() if v.is_floating_point() else v).cpu().numpy() for k, v in outputs}

    return Graph(name, run)


def _read(path: Path) -> Any:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        with torch.serialization.safe_globals([(_Skipped, name) for name in SKIPPED]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        found = re.search(r"GLOBAL ([\w.]+)", str(error))
        cause = f"holds a {found[1]}, whose loading could run code" if found else "is damaged"
        raise CrackbenchError(
            f"{path} {cause} ({type(error).__name__}).\n"
            "Save the tensors alone: torch.save(network.state_dict(), FILE)"
        ) from error


def _load(network: nn.Module, source: str, path: Path) -> None:
    """Load the tensors under the one key and prefix that hold all of the network's."""
    stored, own = _read(path), network.state_dict().keys()
    parts = {"": stored, **stored} if isinstance(stored, Mapping) else {"": {}}
    tensors = {
        str(key): {str(name): each for name, each in part.items() if isinstance(each, Tensor)}
        for key, part in parts.items()
        if isinstance(part, Mapping)
    }
    found: defaultdict[tuple[str, str], dict[str, Tensor]] = defaultdict(dict)
    for key, part in tensors.items():
        for name, tensor in part.items():
            for cut in (0, *(dot.end() for dot in re.finditer(r"\.", name))):
                found[key, name[:cut]][name[cut:]] = tensor
    fitting = [f"{k} {p}".strip() for (k, p), part in found.items() if own and own <= part.keys()]
    if fitting[1:]:
        raise CrackbenchError(
            f"{path} holds several sets of weights: {name_list(fitting)}. "
            "Save the one that you mean in a file of its own."
        )
    key, prefix = max(found, key=lambda place: len(own & found[place].keys()), default=("", ""))
    try:
        network.load_state_dict(found[key, prefix])
    except RuntimeError as error:
        cause = " ".join(str(error).split()[:40]) or describe(error)
        raise CrackbenchError(
            f"{path} does not fit {source} ({cause}).\nIf the class takes arguments, name a "
            "function that builds it with them, as in --model net.py:build."
        ) from error
    if others := [name for name in tensors.get(key, ()) if not name.startswith(prefix)]:
        log.warning(
            f"{source} takes the tensors under {prefix} in {path}, and not {name_list(others)}. "
            "If those scaled the photos, give the same scaling with --normalise."
        )
