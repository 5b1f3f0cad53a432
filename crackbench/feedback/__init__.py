"""Diagnoses of a run, the changes that they call for, and the search that tries them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
