"""Train and rank crack segmentation models by crack width and tip sharpness.

Each package lists what it offers in its ``__init__.pyi``. Names load on first use, so that
importing a package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
