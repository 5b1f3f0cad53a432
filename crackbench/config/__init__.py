"""Settings: checking them, overriding them, and writing them as a config."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
