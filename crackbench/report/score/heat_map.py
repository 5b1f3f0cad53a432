"""The paper's 3D heat map: the width error as a height over each point of the crack."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d import Axes3D
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from crackbench.metrics import ERROR_BANDS, Table
from crackbench.report.score.error_counts import Spread, draw_histogram

MOST_POINTS = 2500  # more only cover each other
COLOURS = "turbo"


def heat_map_figure(points: Table, shape: tuple[int, ...]) -> Figure:
    """Return the heat map of an image's point table, beside its histogram."""
    figure = Figure(figsize=(11, 4.4))
    errors = points["error_percent"]
    draw_histogram(
        figure.add_axes((0.69, 0.16, 0.3, 0.72)), Spread().add(errors), "Width", "skeleton points"
    )
    step = math.ceil(len(errors) / MOST_POINTS)
    x, y, z = (points[column][::step] for column in ("x", "y", "error_percent"))
    # One scale of colour for all images, so that red means the same on each.
    _, medium, high = ERROR_BANDS.values()
    colours: dict[str, Any] = dict(cmap=COLOURS, norm=Normalize(0, medium))
    top = float(np.clip(z.max(), medium, high))
    z = z.clip(max=top)

    axes: Axes3D = figure.add_axes((0, 0.03, 0.5, 1), projection="3d", computed_zorder=False)
    back_first = np.argsort(y, kind="stable")
    x, y, z = x[back_first], y[back_first], z[back_first]
    floor, summit = np.column_stack([x, y, 0 * z]), np.column_stack([x, y, z])
    stems = Line3DCollection(np.stack([floor, summit], 1), linewidths=0.6, alpha=0.22, **colours)
    stems.set_array(z)
    axes.scatter(x, y, 0, s=1, color="#555555", depthshade=False, linewidths=0)
    axes.add_collection3d(stems)
    marks = axes.scatter(x, y, z, c=z, s=7, depthshade=False, linewidths=0, **colours)
    height, width = shape
    axes.set(xlim=(0, width), ylim=(height, 0), zlim=(0, top), xlabel="x (px)", ylabel="y (px)")
    longest = max(shape)
    axes.set_box_aspect((max(width / longest, 0.3), max(height / longest, 0.3), 0.45), zoom=1.05)
    axes.view_init(elev=32, azim=-66)
    axes.tick_params(labelsize=8, pad=0)
    for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
        axis.set_major_locator(MaxNLocator(4))
        axis.set_pane_color("#f6f7f9")
    bar = figure.add_axes((0.53, 0.2, 0.012, 0.62))
    figure.colorbar(marks, cax=bar, extend="max", label="Width error (%)")
    return figure
