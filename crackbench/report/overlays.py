"""Hit, missed and invented crack in three colours, with the circles fitted to the tips."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from crackbench.arrays import Floats, Mask
from crackbench.geometry import CrackMask
from crackbench.metrics import Pair, percent_error

# Blue against orange can be told apart with any kind of colour blindness.
CLEAR, INVENTED, MISSED, HIT = "#ffffff", "#f5a04c", "#5ba7e5", "#9a9ea5"
LABEL_INK, PREDICTION_INK = "#0b3d91", "#b33c00"
PALETTE = np.rint(255 * to_rgba_array([CLEAR, INVENTED, MISSED, HIT])).astype(np.uint8)
MOST_SIDE_PX = 800
MOST_MARKED = 100  # more rings would hide the crack, so only the close-ups' are drawn
MOST_CLOSE_UPS = 6

CloseUp = tuple[int, int | None]
"""A tip of the label, and the predicted tip that is paired with it."""


def overlay_figure(pair: Pair) -> Figure:
    """Return the whole image with its tips marked, and close-ups of the tips most in error."""
    close_ups = _worst_tips(pair)
    figure = Figure(figsize=(11, 5.4))
    axes = figure.add_axes((0.005, 0.08, 0.53, 0.91))
    height, width = pair.label.mask.shape
    _draw_pixels(axes, pair, slice(0, height), slice(0, width))
    for side, crack, ink, size in (
        (0, pair.label, LABEL_INK, 110),
        (1, pair.prediction, PREDICTION_INK, 45),
    ):
        apexes = crack.centreline.ends.tips.apexes
        if len(apexes) > MOST_MARKED:
            apexes = apexes[[at for tips in close_ups if (at := tips[side]) is not None]]
        axes.scatter(apexes[:, 1], apexes[:, 0], size, facecolors="none", edgecolors=ink, lw=0.9)
    grid = figure.add_gridspec(
        2, MOST_CLOSE_UPS // 2, left=0.55, right=0.995, bottom=0.12, top=0.97, wspace=0.06
    )
    for place, close_up in enumerate(close_ups):
        tip = pair.label.tips[close_up[0]]
        inward = (7 if tip.x < width / 2 else -13, 6 if tip.y > height / 2 else -14)
        axes.annotate(
            str(place + 1), tip[:2], inward, textcoords="offset points", color=LABEL_INK, weight=700
        )
        _draw_close_up(figure.add_subplot(grid[place]), pair, close_up, place + 1)
    if not close_ups:
        figure.text(0.77, 0.53, "The label has no tip", ha="center", color="grey")
    fills = {"hit": HIT, "missed": MISSED, "invented": INVENTED}
    rings = {"label's tip": LABEL_INK, "predicted tip": PREDICTION_INK}
    keys = [
        *(Patch(color=colour, label=name) for name, colour in fills.items()),
        *(
            Line2D([], [], ls="", marker="o", mfc="none", color=c, label=n)
            for n, c in rings.items()
        ),
    ]
    figure.legend(handles=keys, loc="lower center", ncols=len(keys), frameon=False)
    return figure


def _worst_tips(pair: Pair) -> list[CloseUp]:
    """Return the paired tips with the largest errors, and then those that were missed."""
    pairs = pair.tip_pairs
    order = np.argsort(-percent_error(pairs.predicted_radii, pairs.true_radii), kind="stable")
    paired: list[CloseUp] = list(zip(pairs.true[order], pairs.predicted[order], strict=True))
    missed = np.setdiff1d(np.arange(len(pair.label.tips)), pairs.true)
    return [*paired, *((int(tip), None) for tip in missed)][:MOST_CLOSE_UPS]


def in_blocks(mask: Mask, block: int) -> Mask:
    """Shrink a mask. Any crack in a block marks it, so that a hairline still shows."""
    for axis in (0, 1):
        mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], block), axis)
    return mask


def _draw_pixels(axes: Axes, pair: Pair, rows: slice, columns: slice) -> None:
    block = math.ceil(max(pair.label.mask[rows, columns].shape) / MOST_SIDE_PX)
    masks = [in_blocks(crack.mask[rows, columns], block) for crack in (pair.prediction, pair.label)]
    left, top = columns.start - 0.5, rows.start - 0.5
    height, width = np.multiply(masks[0].shape, block)
    axes.imshow(PALETTE[masks[0] + 2 * masks[1]], extent=(left, left + width, top + height, top))
    axes.set(xticks=[], yticks=[], xlim=axes.get_xlim(), ylim=axes.get_ylim())
    axes.spines[:].set_color("#c9cdd3")


def _draw_close_up(axes: Axes, pair: Pair, close_up: CloseUp, number: int) -> None:
    true, predicted = close_up
    circles = {LABEL_INK: _circle(pair.label, true)}
    if predicted is not None:
        circles[PREDICTION_INK] = _circle(pair.prediction, predicted)
    centres = np.array([centre for centre, _ in circles.values()])
    radii = [radius for _, radius in circles.values()]
    y, x = centres.mean(axis=0)
    reach = max(8, np.ptp(centres, axis=0).max() / 2 + 2 * max(radii))
    rows, columns = (slice(max(0, int(at - reach)), int(at + reach) + 2) for at in (y, x))
    _draw_pixels(axes, pair, rows, columns)
    axes.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach))
    for ink, (centre, radius) in circles.items():
        axes.add_patch(Circle((centre[1], centre[0]), radius, fill=False, color=ink, lw=1.5))
    scale, unit = (1.0, "px") if pair.mm_per_px is None else (pair.mm_per_px, "mm")
    if predicted is None:
        verdict = "missed"
    elif pair.label_has_width:
        verdict = f"error {percent_error(radii[1], radii[0]):.0f}%"
    else:
        verdict = "found"
    axes.set_title(f"{number}: {verdict}", fontsize=10)
    if pair.label_has_width:
        sizes = zip(("true radius", "predicted"), radii, strict=False)
        lines = [f"{kind} {radius * scale:.3g} {unit}" for kind, radius in sizes]
        axes.set_xlabel("\n".join(lines), fontsize=9)


def _circle(crack: CrackMask, tip: int) -> tuple[Floats, float]:
    """Return the centre (row, column) and radius of the tip's circle, which touches its apex."""
    tips = crack.centreline.ends.tips
    apex, radius = tips.apexes[tip], float(tips.radii[tip])
    # The skeleton's last point may sit on the outline, so the crack's way is read further back.
    offsets = crack.points - crack.points[tips.points[tip]]
    inward = crack.points[np.hypot(*offsets.T) <= max(3, radius)].mean(axis=0) - apex
    return apex + radius * inward / max(float(np.hypot(*inward)), 1e-9), radius
