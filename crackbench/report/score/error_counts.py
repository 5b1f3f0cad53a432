"""How width and tip errors are spread. Counts add over images, so no point need be kept."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crackbench.arrays import Floats
from crackbench.metrics import ERROR_BANDS, count_error_bands

STEP_PERCENT = 25  # the paper's bins
STARTS = np.arange(0, max(ERROR_BANDS.values()) + 1, STEP_PERCENT)
"""The last bin holds the whole of the highest band."""

BAND_COLOURS = ("#3b75af", "#e9a820", "#c0392b")


@dataclass
class Spread:
    """Errors counted by histogram bin and by the paper's three bands."""

    bins: Floats = field(default_factory=lambda: np.zeros(len(STARTS)))
    bands: Floats = field(default_factory=lambda: np.zeros(len(ERROR_BANDS)))

    def add(self, errors_percent: Floats) -> "Spread":
        """Count these too."""
        self.bins += np.histogram(errors_percent, [*STARTS, np.inf])[0]
        self.bands += list(count_error_bands(errors_percent).values())
        return self

    @property
    def total(self) -> int:
        """The number of errors counted."""
        return int(self.bands.sum())


def draw_histogram(axes: Axes, spread: Spread, kind: str, things: str) -> None:
    """Draw the share of errors in each bin, coloured by band, with each band's share as legend."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(xlabel=f"{kind} error (%)", ylabel=f"Share of {spread.total:,} {things}")
    ticks = STARTS[::4]
    axes.set_xticks(ticks, [*(f"{tick:g}" for tick in ticks[:-1]), f"{ticks[-1]:g}+"])
    axes.set_xlim(0, STARTS[-1] + STEP_PERCENT)
    if not spread.total:
        axes.set(yticks=[], ylabel="")
        axes.text(0.5, 0.5, f"No {things}", ha="center", color="grey", transform=axes.transAxes)
        return
    band_of_bin = np.digitize(STARTS, list(ERROR_BANDS.values())) - 1
    for index, band in enumerate(ERROR_BANDS):
        own = band_of_bin == index
        axes.bar(
            STARTS[own],
            spread.bins[own] / spread.total,
            STEP_PERCENT,
            align="edge",
            color=BAND_COLOURS[index],
            edgecolor="white",
            label=f"{band}: {spread.bands[index] / spread.total:.1%}",
        )
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False, loc="upper right")


def set_figure(points: Spread, tips: Spread, crack_errors: list[float]) -> Figure:
    """Return the histograms of a whole set: by point, by tip and by image."""
    figure = Figure(figsize=(12, 3.4))
    figure.subplots_adjust(left=0.06, right=0.985, bottom=0.14, top=0.97, wspace=0.26)
    widths, radii, images = (figure.add_subplot(1, 3, place) for place in (1, 2, 3))
    draw_histogram(widths, points, "Width", "skeleton points")
    draw_histogram(radii, tips, "Tip radius", "paired tips")
    images.hist(crack_errors, bins=20, range=(0, 100), color="#6b7280", edgecolor="white")
    images.spines[["top", "right"]].set_visible(False)
    images.set(xlabel="crack_error (%)", ylabel="Images", xlim=(0, 100))
    images.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return figure
