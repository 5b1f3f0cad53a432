"""The marker to print, on a page that fits both A4 and Letter paper at true size."""

from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import CELLS, marker_cells
from crackbench.inspection.inputs import INCH_MM
from crackbench.io.writing import replacing

PAGE_MM = (210, 279)
SIDES_MM = (10, 150)  # a larger one leaves too little white round it
TOP_MM = 30
RULER_MM = 100


def write_marker_sheet(path: Path, side_mm: float) -> None:
    """Write a new PDF file."""
    if path.suffix.lower() != ".pdf" or path.exists():
        raise CrackbenchError(f"{path} exists or is no PDF. Name a new file, such as marker.pdf.")
    if not SIDES_MM[0] <= side_mm <= SIDES_MM[1]:
        raise CrackbenchError(
            f"A marker of {side_mm:g} mm does not suit the page. Give {SIDES_MM[0]} to "
            f"{SIDES_MM[1]} mm, or print it enlarged and measure the black square."
        )
    with matplotlib.style.context("default"), replacing(path) as draft:
        marker_figure(side_mm).savefig(draft, format="pdf")


def marker_figure(side_mm: float) -> Figure:
    """Return the page, drawn in mm."""
    width, height = PAGE_MM
    figure = Figure(figsize=(width / INCH_MM, height / INCH_MM))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    cells = [
        Outline((square + cell[::-1]) * side_mm / CELLS + ((width - side_mm) / 2, TOP_MM))
        for cell in np.argwhere(~marker_cells(0))
    ]
    # One shape, or a viewer shows hairlines between the cells.
    axes.add_patch(PathPatch(Outline.make_compound_path(*cells), color="black", lw=0))
    ticks = (width - RULER_MM) / 2 + np.arange(RULER_MM + 1)
    axes.vlines(ticks, 222, np.where(np.arange(len(ticks)) % 10, 225, 228), color="black", lw=0.4)
    lines = (
        f"Print at 100%. The ruler must be {RULER_MM} mm long, and the square {side_mm:g} mm.",
        "Keep a white border, and fix it flat on the surface, beside the crack.",
        f"crackbench measure PHOTOS --marker-mm {side_mm:g}",
    )
    axes.text(width / 2, 234, "\n".join(lines), ha="center", va="top", linespacing=1.8)
    return figure
