"""Trying a model out before it trains: whether it runs, in which layout, and in how much memory."""

from contextlib import suppress

import numpy as np
import torch
from torch import Tensor

from crackbench.config import Settings
from crackbench.engine.building import Segmentor, duplicate
from crackbench.engine.fitted_losses import failing_loss
from crackbench.engine.networks.plain import PlainNetwork
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime import Hardware, ranks, speed_up_depthwise
from crackbench.engine.runtime.hardware import free_memory
from crackbench.engine.training.batches import Batch
from crackbench.errors import CrackbenchError, describe
from crackbench.inference import STRIDE, Tiling
from crackbench.progress import log

PROBE_SIDE = 512  # larger crops are tried at this size, so that the trial itself fits
HEADROOM = 1.6  # gradients and workspace, beside the activations that are counted
FILLED = 0.8  # of the free memory, by a batch whose size is worked out here
VECTOR_FLOATS = 16  # with AVX-512
USUAL_BATCH, LARGEST_BATCH = 8, 64
EPOCH_SHARE = 0.05  # in one batch at most, as in nnU-Net, so that a small set keeps its steps


def place(segmentor: Segmentor, hardware: Hardware, *, channels_last: bool = True) -> None:
    """Move a model to its device, in one memory layout or the other."""
    channels_last = channels_last and (hardware.is_gpu or not _has_narrow_shortcut(segmentor))
    layout = torch.channels_last if channels_last else torch.contiguous_format
    segmentor.to(hardware.device)
    for weight in segmentor.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.to(memory_format=layout)
    segmentor.data_preprocessor.channels_last = channels_last
    if not hardware.is_gpu:
        speed_up_depthwise(segmentor)


def _has_narrow_shortcut(segmentor: Segmentor) -> bool:
    """Return whether a strided 1×1 convolution has fewer inputs than a CPU's vector holds.

    With the channels last, oneDNN gives it wrong gradients or crashes (uxlfoundation/oneDNN#6035).
    """
    return any(
        layer.kernel_size == (1, 1) and layer.stride != (1, 1) and layer.in_channels < VECTOR_FLOATS
        for layer in segmentor.modules()
        if isinstance(layer, torch.nn.Conv2d)
    )


def dry_run(segmentor: Segmentor, settings: Settings, hardware: Hardware, name: str) -> float:
    """Place a model in the fastest layout that it runs in, and return its bytes for one crop."""
    side = min(settings["crop_size"], PROBE_SIDE)
    count = 1 if settings["batch_size"] == 1 else 2
    batch = {
        "photos": torch.randint(256, (count, side, side, 3), dtype=torch.uint8),
        "masks": torch.eye(side, dtype=torch.bool).repeat(count, 1, 1),
    }
    try:
        try:
            place(segmentor, hardware)
            held = _bytes_held(tried := duplicate(segmentor), batch, hardware)
        except RuntimeError:  # code that calls view() needs the usual layout
            place(segmentor, hardware, channels_last=False)
            held = _bytes_held(tried := duplicate(segmentor), batch, hardware)
    except CrackbenchError:
        raise
    except Exception as error:
        fix = "Fix the model, or try --set precision=float32."
        if is_out_of_memory(error):
            fix = "Even that does not fit in memory. Try a smaller crop_size or model."
        elif loss := failing_loss(error):
            name, fix = f"The loss {loss}", "Check its arguments, or name another with --loss."
        elif count == 1:
            fix = "Batch normalisation may need two: --set batch_size=2"
        raise CrackbenchError(
            f"{name} fails on a batch of {count} at {side} px: {describe(error)}.\n{fix}"
        ) from error
    idle = [
        key for key, each in tried.named_parameters() if each.requires_grad and each.grad is None
    ]
    if idle:
        shown = ", ".join(key.removeprefix("backbone.network.") for key in idle[:3])
        log.warning(
            f"{len(idle)} of the parameter tensors of {name} get no gradient, and so will not "
            f"learn: {shown}{', ...' * (len(idle) > 3)}. A side output learns only if the network "
            "returns it, as logits of one or two channels."
        )
    return float(HEADROOM * held / count * (settings["crop_size"] / side) ** 2)


def _bytes_held(segmentor: Segmentor, batch: Batch, hardware: Hardware) -> int:
    """Take one step's gradients, and return the size of the activations kept for them."""
    weights = {weight.untyped_storage().data_ptr() for weight in segmentor.parameters()}
    held = {}

    def count(tensor: Tensor) -> Tensor:
        if (storage := tensor.untyped_storage()).data_ptr() not in weights:
            held[storage.data_ptr()] = storage.nbytes()
        return tensor

    segmentor.train()
    with hardware.autocast(), torch.autograd.graph.saved_tensors_hooks(count, lambda kept: kept):
        losses = segmentor(**segmentor.data_preprocessor(batch, True), mode="loss")
    if (loss := segmentor.parse_losses(losses)[0]).requires_grad:
        loss.backward()
    if isinstance(segmentor.backbone, PlainNetwork):  # it checks its output, in this mode too
        segmentor.eval().backbone(segmentor.data_preprocessor(batch)["inputs"])
    return sum(held.values())


def fit_tiling(segmentor: Segmentor, crop_size: int, hardware: Hardware) -> Tiling:
    """Return large tiles, or tiles of the crop's size for a network that takes no other."""
    with suppress(Exception):
        Predictor(segmentor, hardware)(np.zeros((3 * STRIDE, 5 * STRIDE, 3), np.uint8))
        return Tiling()
    return Tiling.fixed(crop_size)


def free_bytes(hardware: Hardware) -> int:
    """Return the memory that training may take."""
    if hardware.is_cuda:
        return torch.cuda.mem_get_info(hardware.device)[0] + torch.cuda.memory_reserved()
    return free_memory()


def fitting_batch(crop_bytes: float, crops_per_epoch: int, hardware: Hardware) -> int:
    """Return a process's share of ``batch_size="auto"``: a power of two that fits its device."""
    most = USUAL_BATCH
    if hardware.is_gpu:  # a CPU gains nothing from more
        most = min(max(int(EPOCH_SHARE * crops_per_epoch / ranks.count()), most), LARGEST_BATCH)
    fits = int(FILLED * free_bytes(hardware) / max(crop_bytes, 1))
    return 1 << (max(min(fits, most), 2).bit_length() - 1)


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether an error is a failed allocation, on either device."""
    said = any(words in str(error) for words in ("allocate memory", "out of memory"))
    return said or isinstance(error, MemoryError | torch.OutOfMemoryError)


def out_of_memory(settings: Settings, crop_bytes: float, hardware: Hardware) -> CrackbenchError:
    """Return the error for a batch that does not fit, with a size that would."""
    size, free = settings["batch_size"], free_bytes(hardware)
    fits = int(FILLED * free / crop_bytes)
    fits = fits if fits < size else size // 2
    fix = f"--set batch_size={fits}"
    if fits < 2:
        side = settings["crop_size"] * min(0.5, (0.4 * free / crop_bytes) ** 0.5)
        fix = f"--set batch_size=2 --set crop_size={max(64, int(side) // STRIDE * STRIDE)}"
    return CrackbenchError(
        f"A batch of {size} crops of {settings['crop_size']} px does not fit in the memory of "
        f"{hardware.device}: it needs about {size * crop_bytes / 1e9:.1f} GB. Try {fix}"
    )
