"""The colours of verdicts and of width classes, which all outputs share."""

import numpy as np
from PIL.ImageColor import getrgb

from crackbench.inspection.limits import Verdict
from crackbench.inspection.width_classes import WidthClasses

COLOURS = {
    Verdict.OVER: "#c62828",
    Verdict.TOO_CLOSE: "#b36200",
    Verdict.NOT_ASSESSABLE: "#6a4c93",
    Verdict.GROWING: "#b0246e",
    Verdict.NO_LIMIT: "#0072b2",
    Verdict.NONE_FOUND: "#565e6c",
    Verdict.WITHIN: "#00795a",
}
# Cool to hot, and all bright enough to show on concrete.
RAMP = ("#286eff", "#00cddc", "#3cd23c", "#ffe100", "#ff8200", "#f01428")
CHANGES = {"not compared": "#9696a5", "unchanged": "#286eff", "wider": "#ff8200", "new": "#f01428"}
"""In the order of a branch's ``changes``."""
GONE = "#3cd23c"
DOUBTFUL, SPECK, UNASSESSED, INK = "#9696a5", "#565e6c", "#c060ff", "#1f2430"


def class_colours(classes: WidthClasses) -> list[str]:
    """Return each class's colour."""
    places, ramp = np.linspace(0, len(RAMP) - 1, len(classes.ranges)), list(map(getrgb, RAMP))
    channels = [np.interp(places, range(len(RAMP)), each) for each in np.transpose(ramp)]
    return ["#" + bytes(map(int, colour)).hex() for colour in np.transpose(channels)]
