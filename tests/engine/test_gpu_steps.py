"""Each model's step as a GPU would see it. The tensors have a device and a shape, and no values."""

from contextlib import contextmanager

import pytest
import torch
from built_models import NARROWED, batch, built
from device_watch import DeviceFault, DeviceWatch
from torch._subclasses import FakeTensorMode
from torch.nn import functional

from crackbench.engine.predictor import Scorer
from crackbench.engine.runtime import Hardware, shortcuts
from crackbench.engine.training.optimiser import build_optimiser
from crackbench.plugins.registry import registry

CUDA, META = torch.device("cuda:0"), torch.device("meta")


@contextmanager
def repeatable():
    """As in a training on CUDA."""
    torch.set_deterministic_debug_mode("warn")
    shortcuts._weights.cache_clear()
    try:
        with shortcuts.resizing_on_gpu():
            yield
    finally:
        torch.set_deterministic_debug_mode("default")
        shortcuts._weights.cache_clear()


@contextmanager
def fake_cuda(model):
    with FakeTensorMode(allow_non_fake_inputs=True), repeatable():
        for layer in model.modules():
            for own in (layer._parameters, layer._buffers):
                for name, real in own.items():
                    if real is not None:
                        fake = torch.empty(real.shape, dtype=real.dtype, device=CUDA)
                        own[name] = fake.requires_grad_(real.requires_grad)
        yield


def loss_of(model, device):
    data = {name: torch.empty_like(each, device=device) for name, each in batch(model).items()}
    model.data_preprocessor._device = device
    losses = model.train()(**model.data_preprocessor(data, True), mode="loss")
    return model.parse_losses(losses)[0]


def on_cuda(model):
    """Take a loss and a prediction. A backward pass would need the driver."""
    with fake_cuda(model), DeviceWatch(), torch.no_grad():
        with shortcuts.shortcuts():
            loss = loss_of(model, CUDA)
        scores = Scorer(model).eval()(torch.empty(1, 64, 64, 3, dtype=torch.uint8, device=CUDA))
        assert (loss.device, scores.device, scores.shape) == (CUDA, CUDA, (1, 64, 64))


def on_meta(model, settings):
    """Take a whole step, and return the network's operations and the optimiser's."""
    if "Adam" in (chosen := settings["optim_wrapper"]["optimizer"])["type"]:
        chosen |= {"fused": False, "foreach": True}  # torch fuses nothing on meta
    optimiser = build_optimiser(model.to(META), settings["optim_wrapper"], Hardware(META))
    with repeatable(), DeviceWatch() as network:
        with optimiser.optim_context(model):
            loss = loss_of(model, META)
        optimiser.backward(loss)
    with DeviceWatch():
        optimiser.step()
    with DeviceWatch() as update:  # without clipping, which torch batches on CUDA and not on meta
        optimiser.optimizer.step()
    return network.operations, update.operations


@pytest.mark.parametrize("name", registry().models)
def test_no_model_waits_for_the_host_or_mixes_devices(name):
    model, settings = built(name, NARROWED.get(name))
    if any(weight.requires_grad for weight in model.parameters()):
        assert "convolution_backward" in on_meta(model, settings)[0]
    on_cuda(model)


FAULTS = {
    "a number is read": lambda maps: maps * float(maps.mean()),
    "a branch on a value": lambda maps: maps if maps.any() else -maps,
    "a trip to the host": lambda maps: maps.cpu().to(maps.device),
    "a constant on the host": lambda maps: maps + torch.ones(maps.shape[-1]),
    "a constant sent over": lambda maps: maps + torch.ones(maps.shape[-1]).to(maps.device),
    "indexing by a mask": lambda maps: maps + maps[maps > 0].mean(),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize("device", ["cuda", "meta"])
def test_such_a_fault_would_be_found(fault, device):
    model, settings = built("deepcrack_liu", NARROWED["deepcrack_liu"])
    model.backbone.register_forward_hook(lambda _, given, maps: (*maps[:-1], fault(maps[-1])))
    with pytest.raises(DeviceFault):
        on_cuda(model) if device == "cuda" else on_meta(model, settings)


def test_a_fault_in_the_backward_pass_alone_would_be_found():
    model, settings = built("deepcrack_liu", NARROWED["deepcrack_liu"])
    next(model.to(META).parameters()).register_hook(FAULTS["a number is read"])
    with pytest.raises(DeviceFault):
        on_meta(model, settings)


def test_muon_takes_fewer_operations_than_half_of_hairlines_network():
    network, update = on_meta(*built("hairline_tiny"))
    assert len(update) < len(network) / 2


def test_resizing_on_cuda_is_one_operation_even_where_results_must_repeat():
    with fake_cuda(torch.nn.Identity()):
        maps = torch.empty(8, 32, 160, 160, device=CUDA)
        with DeviceWatch() as ours:
            functional.interpolate(maps, scale_factor=2, mode="bilinear")
        with DeviceWatch() as torchs:
            shortcuts._interpolate(maps, scale_factor=2, mode="bilinear")
    assert ours.operations == ["upsample_bilinear2d"] and len(torchs.operations) > 20
