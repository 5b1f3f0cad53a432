"""What an experiment tracker gets of a run's tests: the scores, and a few overlays."""

import re

from PIL import Image

from crackbench.plugins.registry import registry
from crackbench.ranking import split_metrics, stored_scores
from crackbench.report.overlays import CLEAR, find_photo, layer, outcomes, shrink
from crackbench.runs import Evaluation, Run, RunStore, ScoredImage
from crackbench.scoring import badness

MAX_SIDE_PX = 640


def tracked_results(run: Run, store: RunStore) -> tuple[dict[str, float], dict[str, Image.Image]]:
    """Return each test set's scores, and its best, median and worst image by ``crack_error``."""
    by = registry().metrics["crack_error"]
    figures: dict[str, float] = {}
    pictures = {}
    for evaluation in run.evaluations("test"):
        data = re.sub(r"[^\w-]+", "_", evaluation.data)  # MLflow refuses most other signs
        scores = stored_scores(evaluation, store.labels, split_metrics())
        figures |= {f"test/{data}/{name}": v for name, v in scores.metrics.items() if v is not None}
        errors = [badness(by, value) for value in scores.column(by.name)]
        order = sorted(range(len(errors)), key=errors.__getitem__)
        chosen = {order[len(order) // 2]: "median", order[0]: "best", order[-1]: "worst"}
        for place, title in chosen.items():
            pictures[f"test-{data}-{title}"] = _overlay(evaluation, evaluation.images[place], store)
    return figures, pictures


def _overlay(evaluation: Evaluation, image: ScoredImage, store: RunStore) -> Image.Image:
    label = store.labels.read(image.label)
    colours = layer(shrink(outcomes(evaluation.read_prediction(image), label), MAX_SIDE_PX))
    path = image.photo_path(store.root.resolve())
    photo = find_photo([path], label.shape) or Image.new("RGB", colours.size, CLEAR)
    under = photo.resize(colours.size).convert("RGBA")
    return Image.alpha_composite(under, colours.convert("RGBA")).convert("RGB")
