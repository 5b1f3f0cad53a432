"""Photos of concrete with cracks of known width and tip radius."""

from crackbench.generator.folder import GeneratedSet, default_data, generate
from crackbench.generator.scene import GeneratedPhoto, generate_photo, paste_cracks
from crackbench.generator.truth import TrueBranch, TrueCrack, TrueTip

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
