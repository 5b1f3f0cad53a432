"""What has changed since an earlier survey. Both photos are read at the same places."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
