"""From a mask to the lines of its cracks, in two stages.

:func:`trace_window` turns one window of a photo into traces. :func:`connect_traces` and
:func:`group_traces` need only traces, of any number of windows. Edits go between the two.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
