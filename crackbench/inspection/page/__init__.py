"""The page on which an engineer corrects a survey. It needs the extra ``review``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
