"""The benchmark: its test sets, results that travel in one file, and the stored ones."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
