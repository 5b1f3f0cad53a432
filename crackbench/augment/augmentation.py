"""The record that describes an augmentation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from crackbench.arrays import Mask, Photo


@dataclass(frozen=True)
class Augmentation:
    """A random change to a training crop and its mask.

    >>> negative = Augmentation("negative", lambda photo, mask, rng: (255 - photo, mask))

    Attributes:
        name: Its key in a config's ``augmentations``.
        apply: ``apply(photo, mask, rng, **parameters)`` returns a photo and a mask of the same
            size. It leaves its inputs as they are, and draws only from ``rng``, a NumPy generator.
        description: One line for ``crackbench plugins``.
    """

    name: str
    apply: Callable[..., tuple[Photo, Mask]]
    _: KW_ONLY
    description: str = ""
