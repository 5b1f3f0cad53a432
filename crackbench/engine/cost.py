"""What a model costs to use."""

import time
from typing import Any

import numpy as np
from torch.utils.flop_counter import FlopCounterMode

from crackbench.engine.building import Segmentor
from crackbench.engine.predictor import Predictor
from crackbench.inference import Tiling

FLOPS_SIDE = 256
SPEED_SIDE = 512


def measure_cost(segmentor: Segmentor, network: Predictor, tiling: Tiling) -> dict[str, Any]:
    """Return the parameters, the FLOPs of a 256 px photo, and the speed on this machine."""
    photo = np.zeros((SPEED_SIDE, SPEED_SIDE, 3), np.uint8)
    with FlopCounterMode(display=False) as counter:
        tiling.predict(network.on_this_thread, photo[:FLOPS_SIDE, :FLOPS_SIDE])
    seconds = []
    for _ in range(3):  # the least, since the first warms up and others may be interrupted
        start = time.perf_counter()
        tiling.predict(network, photo)
        seconds.append(time.perf_counter() - start)
    return {
        "parameters": sum(weight.numel() for weight in segmentor.parameters()),
        "flops": counter.get_total_flops(),
        "megapixels_per_second": round(SPEED_SIDE**2 / 1e6 / min(seconds), 3),
    }
