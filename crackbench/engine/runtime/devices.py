"""Which device a name means, and why a GPU that is there cannot be used."""

import re
import shutil

import torch

from crackbench.engine.runtime import ranks
from crackbench.errors import CrackbenchError
from crackbench.progress import log

OTHER_BUILD = (
    "install a build of torch that fits it. https://pytorch.org/get-started/locally lists their "
    "addresses, and the CUDA version must be no higher than the one that nvidia-smi prints:\n"
    "    python -m pip install --force-reinstall torch torchvision --index-url ADDRESS"
)


def find_device(name: str | None) -> torch.device:
    """Return the device of that name, or by default CUDA where it works."""
    fault = cuda_fault()
    gpus = torch.cuda.device_count() if torch.cuda.is_available() and not fault else 0
    name = name or ("cuda" if gpus else "cpu")
    if name.startswith("cuda") and fault:
        raise CrackbenchError(fault)
    if name.startswith("cuda:") and ranks.count() > 1:
        raise CrackbenchError("torchrun gives each process its own GPU. Leave out --device.")
    name = f"cuda:{ranks.on_this_machine()}" if name == "cuda" and gpus else name
    present = ["cpu", *(f"cuda:{index}" for index in range(gpus))]
    present += ["mps"] * torch.backends.mps.is_available()
    if name not in present:
        raise CrackbenchError(
            f"There is no device {name} here. Give --device one of: {', '.join(present)}."
        )
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Return whether a device computes in bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def check_device(name: str | None) -> None:
    """Refuse a device that is not there, and say what a user should know of the one that is."""
    if find_device(name).type == "mps":
        log.warning("Training on mps is untried. If it fails, give --device cpu.")
    elif name is None and (fault := cuda_fault()):
        log.warning(f"Training on the CPU. {fault}")


def cuda_fault() -> str | None:
    """Return why the machine's NVIDIA GPU cannot be used and how to fix that, if it cannot."""
    if not torch.backends.cuda.is_built():
        if shutil.which("nvidia-smi"):
            return f"This build of torch is for CPUs only. To use the GPU, {OTHER_BUILD}"
        return None
    if not torch.cuda.device_count():  # this asks the driver, whatever its age
        return None
    build = f"torch's build for CUDA {torch.version.cuda}"
    if not torch.cuda.is_available():
        try:
            torch.cuda.init()
        except RuntimeError as error:
            cause = str(error).partition(". ")[0]
            return f"{build} cannot use the GPU: {cause}.\nUpdate the driver, or {OTHER_BUILD}"
    card = torch.cuda.get_device_capability(0)
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    older = [(kind, int(major)) for kind, major, minor in built if (int(major), int(minor)) <= card]
    # Compiled kernels run within their generation, and intermediate code on any later one too.
    if built and not any(kind == "compute" or major == card[0] for kind, major in older):
        name, age = torch.cuda.get_device_name(0), "new" if older else "old"
        return f"The {name} is too {age} for {build}. To use it, {OTHER_BUILD}"
    return None
