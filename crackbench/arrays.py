"""Names for the arrays that pass between packages."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Photo: TypeAlias = NDArray[np.uint8]
"""Height × width × 3, RGB, upright."""

Mask: TypeAlias = NDArray[np.bool_]
"""Height × width, true on the crack."""

ScoreMap: TypeAlias = NDArray[np.float32]
"""Height × width, from 0 to 1. A pixel above the threshold is crack."""

Floats: TypeAlias = NDArray[np.float64]
