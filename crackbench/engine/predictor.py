"""A segmentor as a function from a photo's bytes to scores."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from crackbench.arrays import Photo, ScoreMap
from crackbench.engine.building import Segmentor
from crackbench.engine.networks.losses import crack_logit
from crackbench.engine.runtime import Hardware

_GPU_THREAD = ThreadPoolExecutor(1)  # cuDNN makes its plans anew for each thread, and keeps them


class Scorer(nn.Module):
    """The graph that is validated, tested and exported."""

    def __init__(self, segmentor: Segmentor) -> None:
        super().__init__()
        self.segmentor = segmentor

    def forward(self, photo: Tensor) -> Tensor:
        """Return N × H × W scores for N × H × W × 3 bytes."""
        inputs = self.segmentor.data_preprocessor.normalise(photo)
        logits = self.segmentor.encode_decode(inputs, [{"img_shape": inputs.shape[2:]}])
        return crack_logit(logits).sigmoid()


class Predictor:
    """Scores tiles for any number of threads, one at a time, since each uses every core."""

    def __init__(self, segmentor: Segmentor, hardware: Hardware) -> None:
        self._scorer, self._hardware = Scorer(segmentor), hardware
        self._turn = threading.Lock()

    def __call__(self, tile: Photo) -> ScoreMap:
        """Score one tile."""
        if self._hardware.is_cuda:
            return _GPU_THREAD.submit(self.on_this_thread, tile).result()
        return self.on_this_thread(tile)

    def on_this_thread(self, tile: Photo) -> ScoreMap:
        """Score one tile where the caller's torch modes see it."""
        hardware = self._hardware
        with self._turn, torch.no_grad(), hardware.autocast(), hardware.without_tf32():
            if self._scorer.segmentor.training:
                self._scorer.eval()
            scores = self._scorer(torch.tensor(tile, device=self._hardware.device)[None])
        return np.asarray(scores[0].cpu(), np.float32)

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self._scorer.segmentor, self._hardware)
