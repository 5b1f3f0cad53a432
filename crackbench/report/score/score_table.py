"""A set's figures as text, for the terminal and the page alike."""

from crackbench.inference import PostProcessing
from crackbench.io.files import count
from crackbench.report.metric_names import best_threshold_note
from crackbench.scoring.set_scores import Scores

HEADER = ("Metric", "Value", "", "95% interval", "Images", "Better", "Meaning")
BETTER = {True: "higher", False: "lower", None: ""}
DECIMALS = {"%": 2, "px": 2, "mm": 3}


def heading(scores: Scores) -> str:
    """Return what was scored, and how, in a line."""
    details, photos = scores.details, len(set(scores.sources))
    # An accumulator's scores have no details.
    parts = [f"{details.get('data', 'Arrays')}: {count(len(scores.names), 'image')}"]
    if photos < len(scores.names):
        parts[0] += f" from {count(photos, 'photo')}"
    if "post_processing" in details:
        threshold, *steps = str(PostProcessing(**details["post_processing"])).split(", ")
        source = details.get("threshold_from", "unknown")
        parts += ["masks" if source == "unknown" else f"{threshold} ({source})", *steps]
    if "mm_per_px" in details:
        parts.append(f"{details['mm_per_px']:g} mm per px")
    return ", ".join(parts)


def notes(scores: Scores, paper: bool = False) -> list[str]:
    """Return which scores choose their own threshold, if any do."""
    return list(filter(None, [best_threshold_note(list(scores.records.values()), paper)]))


def rows(scores: Scores) -> list[tuple[str, ...]]:
    """Return a row of text for each metric, in the order of ``HEADER``."""
    table: list[tuple[str, ...]] = []
    for name, figure in scores.figures.items():
        metric, unit = scores.records[name], scores.units[name]
        value = "failed" if name in scores.failures else number(figure.value, unit)
        interval = f"{number(figure.low, unit)} to {number(figure.high, unit)}"
        table.append(
            (
                name,
                value,
                "" if figure.value is None else unit,
                "" if figure.low is None else interval,
                str(figure.images),
                BETTER[metric.higher_is_better],
                metric.description,
            )
        )
    return table


def number(value: float | None, unit: str = "") -> str:
    """Return a figure with the decimals that its unit deserves."""
    if value is None:
        return "-"
    if not unit and abs(value) > 1 and value == round(value):
        return f"{value:.0f}"  # a count
    return f"{value:.{DECIMALS.get(unit, 4)}f}"
