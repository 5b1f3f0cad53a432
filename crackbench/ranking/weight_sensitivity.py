"""How the order by the paper's weighted score changes with its weight on width."""

from collections.abc import Sequence

from crackbench.metrics import weigh
from crackbench.ranking.rows import Row, mean_of

WIDTH_WEIGHTS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


def weighted_scores(row: Row, width_weights: Sequence[float] = WIDTH_WEIGHTS) -> list[float | None]:
    """Return the weighted score under each weight, on the images that have both errors."""
    widths, tips = [], []
    for entry in row.entries:
        pairs = zip(entry.scores.column("ecwi"), entry.scores.column("tcre"), strict=True)
        both = [pair for pair in pairs if None not in pair]
        widths.append(mean_of([width for width, _ in both]))
        tips.append(mean_of([tip for _, tip in both]))
    width, tip = mean_of(widths), mean_of(tips)
    return [None if width is None or tip is None else weigh(width, tip, w) for w in width_weights]
