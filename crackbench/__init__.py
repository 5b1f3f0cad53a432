"""Train and rank crack segmentation models by crack width and tip sharpness.

Each package lists what it offers in its ``__init__.pyi``. Names load on first use, so that
importing a package costs nothing.
"""

import lazy_loader

from crackbench import tabular

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _layout() -> tabular.Layout:
    from crackbench.report import result_tables

    return result_tables


# Results are made in the lower packages and laid out in report/, which those may not import.
tabular.Tabular.layout = staticmethod(_layout)
