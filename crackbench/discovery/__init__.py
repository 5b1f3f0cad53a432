"""The only place that guesses: which files are what, how they pair, and what a value means."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
