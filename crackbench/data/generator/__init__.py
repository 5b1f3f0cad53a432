"""Photos of concrete with cracks of known width and tip radius."""

from crackbench.data.generator.folder import GeneratedSet, default_data, generate
from crackbench.data.generator.scene import GeneratedPhoto, generate_photo, paste_cracks
from crackbench.data.generator.truth import TrueBranch, TrueCrack, TrueTip

__all__ = [
    "GeneratedPhoto",
    "GeneratedSet",
    "TrueBranch",
    "TrueCrack",
    "TrueTip",
    "default_data",
    "generate",
    "generate_photo",
    "paste_cracks",
]
