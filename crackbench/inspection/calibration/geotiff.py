"""The scale of an orthophoto, from its own coordinates."""

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration.scale import MM_PER_PX, Scale, Size
from crackbench.io.georeference import Georeference

TRUE_ENOUGH = 0.01  # national grids and UTM stretch far less
FINEST_UNITLESS_MM = 0.01  # a finer step is more likely in degrees


def geotiff_scale(place: Georeference, size: Size) -> tuple[Scale, list[str]]:
    """Return the scale on the ground at the photo's centre, and notes on it.

    Raises:
        CrackbenchError: With the cause alone, as a clause.
    """
    on_map = _unturned(1000 * (place.unit_m or 1) * place.affine[:, :2])
    steps, notes = on_map, []
    if (ground_m := place.ground_steps_m(np.divide(size[::-1], 2))) is not None:
        on_ground = _unturned(1000 * ground_m)
        stretches = np.diag(on_map) / np.diag(on_ground)
        if not place.unit_m or np.abs(stretches - 1).max() > TRUE_ENOUGH:
            steps = on_ground
        if place.unit_m and steps is on_ground:
            notes.append(
                f"Its projection stretches lengths {stretches.mean():.2f} times here, as Web "
                "Mercator does. Sizes are corrected to those on the ground."
            )
    elif not place.unit_m:
        if place.crs or np.diag(steps).min() < FINEST_UNITLESS_MM:
            raise CrackbenchError("the unit of its coordinates is not known")
        notes.append("Its GeoTIFF names no unit, so its coordinates are taken as metres.")
    if not all(MM_PER_PX[0] <= step <= MM_PER_PX[1] for step in np.diag(steps)):
        raise CrackbenchError(f"its coordinates give {steps.max():g} mm per px")
    matrix = np.eye(3)
    matrix[:2, :2] = steps.round(12)
    return Scale(matrix, "geotiff"), notes


def _unturned(steps: Floats) -> Floats:
    """Return the 2 × 2 map with the same lengths and angles that leaves the photo as it lies."""
    _, lengths, axes = np.linalg.svd(steps, full_matrices=False)
    return np.asarray(axes.T * lengths @ axes)
