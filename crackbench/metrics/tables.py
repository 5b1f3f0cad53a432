"""The paper's tables for one image: a row for each point, a row for each tip, and error bands."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.metrics.formulas import percent_error, share
from crackbench.metrics.pair import Pair

Table: TypeAlias = dict[str, NDArray[Any]]
"""Columns of equal length, by name."""

ERROR_BANDS = {"under 150%": 0.0, "150 to 400%": 150.0, "over 400%": 400.0}
"""The paper's low, medium and high width errors, each with the error at which it starts."""


def point_table(pair: Pair) -> Table:
    """Return the rows whose mean error is ECWI, as in the paper's Table 1.

    The columns are ``serial``, ``x``, ``y``, ``predicted_width_px``, ``actual_width_px`` and
    ``error_percent``, and both widths in mm where the pair has a scale. There are no rows where
    ECWI is undefined.
    """
    if pair.widths_compare:
        along = pair.along_prediction
        points, predicted, actual = pair.prediction.points, along.widths, along.other_widths
    else:
        points, predicted, actual = np.empty((0, 2), np.intp), np.empty(0), np.empty(0)
    return _table(pair, {"x": points[:, 1], "y": points[:, 0]}, "width", predicted, actual)


def tip_table(pair: Pair) -> Table:
    """Return the rows whose mean error is TCRE, one for each paired tip, as in the paper's Table 9.

    The columns are ``serial``, the label's apex ``x`` and ``y``, ``predicted_x``, ``predicted_y``,
    ``predicted_radius_px``, ``actual_radius_px`` and ``error_percent``, and both radii in mm where
    the pair has a scale. There are no rows where TCRE is undefined.
    """
    rows = slice(None if pair.label_has_width else 0)
    pairs = pair.tip_pairs
    y, x = pair.label.centreline.ends.tips.apexes[pairs.true[rows]].T
    predicted_y, predicted_x = pair.prediction.centreline.ends.tips.apexes[pairs.predicted[rows]].T
    places: Table = {"x": x, "y": y, "predicted_x": predicted_x, "predicted_y": predicted_y}
    return _table(pair, places, "radius", pairs.predicted_radii[rows], pairs.true_radii[rows])


def count_error_bands(errors_percent: Floats) -> dict[str, int]:
    """Return how many of the point table's errors lie in each band. Counts add over images."""
    counts, _ = np.histogram(errors_percent, [*ERROR_BANDS.values(), np.inf])
    return dict(zip(ERROR_BANDS, counts.tolist(), strict=True))


def error_bands(errors_percent: Floats) -> dict[str, float | None]:
    """Return each band's share of the errors, from 0 to 1, as in the paper's Table 8."""
    counts = count_error_bands(errors_percent)
    return {band: share(count, len(errors_percent)) for band, count in counts.items()}


def _table(pair: Pair, places: Table, size: str, predicted: Floats, actual: Floats) -> Table:
    table: Table = {"serial": np.arange(1, len(actual) + 1), **places}
    for unit, scale in (("px", 1.0), ("mm", pair.mm_per_px)):
        if scale is not None:
            table[f"predicted_{size}_{unit}"] = predicted * scale
            table[f"actual_{size}_{unit}"] = actual * scale
    table["error_percent"] = percent_error(predicted, actual)
    return table
