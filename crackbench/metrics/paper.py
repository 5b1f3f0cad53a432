"""ECWI and TCRE on the source paper's literal measurements."""

from crackbench.arrays import Floats
from crackbench.geometry import CrackMask
from crackbench.geometry.centreline import Indices
from crackbench.geometry.hessian import Curvature, hessian_radii
from crackbench.metrics.formulas import mean, percent_error
from crackbench.metrics.pair import Pair

WINDOW_PX = 11  # the paper gives no size


def paper_ecwi(pair: Pair) -> float | None:
    """Return ECWI over the unpruned skeleton, with twice the distance transform as the width."""
    if not pair.widths_compare:
        return None
    predicted, true = pair.prediction.unpruned, pair.label.unpruned
    nearest = _nearest(true.points, predicted.points)
    return mean(percent_error(2 * predicted.radii, 2 * true.radii[nearest]))


def paper_tcre(pair: Pair, window_px: int, curvature: Curvature) -> float | None:
    """Return TCRE from Hessian radii, each end of the label taking the nearest predicted end."""
    predicted, true = _end_points(pair.prediction), _end_points(pair.label)
    if not (pair.label_has_width and len(predicted) and len(true)):
        return None

    def radii(crack: CrackMask, points: Indices) -> Floats:
        return hessian_radii(crack.mask, points, window_px, curvature)

    nearest = predicted[_nearest(predicted, true)]
    return mean(percent_error(radii(pair.prediction, nearest), radii(pair.label, true)))


def _end_points(crack: CrackMask) -> Indices:
    return crack.unpruned.points.compress(crack.unpruned.degrees == 1, axis=0)


def _nearest(points: Indices, queries: Indices) -> Indices:
    from crackbench.geometry.nearest import PointTree  # loads numba

    return PointTree(points).nearest(queries)
