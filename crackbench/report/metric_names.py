"""Metrics as a terminal names them and as a paper does, and how each is reduced over a set."""

from collections.abc import Sequence

from crackbench.metrics import Metric
from crackbench.metrics.overlap import at_best_threshold

PAPER_NAMES = {
    "ecwi": "ECWI", "tcre": "TCRE", "iou": "IoU", "miou": "mIoU", "cliou": "clIoU",
    "cldice": "clDice", "ods": "ODS", "ois": "OIS", "best_f1": "Best F1", "f1_2px": "F1 (2 px)",
    "paper_ecwi": "Literal ECWI", "paper_tcre": "Literal TCRE",
    "paper_weighted": "Literal weighted",
}  # fmt: skip
AT_BEST_THRESHOLD = ("ods", "ois", "best_f1", "miou")
ARROWS = {True: " ↑", False: " ↓", None: ""}


def name(metric: Metric, paper: bool = False) -> str:
    """Return a metric's name as ``--by`` takes it, or as a paper prints it."""
    words = metric.name[:1].upper() + metric.name[1:].replace("_", " ")
    return PAPER_NAMES.get(metric.name, words) if paper else metric.name


def head(metric: Metric, paper: bool = False) -> str:
    """Return a metric's name with its unit, and for a paper with its direction."""
    if not paper:
        return f"{metric.name} {metric.unit}".strip()
    unit = f" ({metric.unit})" if metric.unit else ""
    return name(metric, paper) + unit + ARROWS[metric.higher_is_better]


def listed(names: Sequence[str]) -> str:
    """Return some names as a sentence lists them."""
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def best_threshold_note(metrics: Sequence[Metric], paper: bool = False) -> str:
    """Return which of these metrics choose a threshold on the images that they score, if any do."""
    names = [name(metric, paper) for metric in metrics if metric.name in AT_BEST_THRESHOLD]
    takes = "take their thresholds" if names[1:] else "takes its threshold"
    return f"{listed(names)} {takes} from the scored images." if names else ""


def pooling_note(metrics: Sequence[Metric]) -> str:
    """Return, for a paper, which of these metrics are means over the images and which pooled."""
    pooled = [m for m in metrics if m.pool not in (None, at_best_threshold)]
    means = [m for m in metrics if m not in pooled and not m.reduce]
    return " ".join(
        f"{listed([name(m, True) for m in own])} {'are' if own[1:] else 'is'} {how} the images."
        for own, how in ((means, "averaged over"), (pooled, "pooled over all"))
        if own
    )
