"""Photos that overlap, laid on each other, with each stretch of crack counted once."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
