"""An engineer's corrections. They are kept as places in the photo, so they outlast a model."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
