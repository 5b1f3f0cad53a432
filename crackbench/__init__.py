"""Train and rank crack segmentation models by crack width and tip sharpness.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crackbench.api.compare import compare as compare
    from crackbench.api.data import data_check as data_check
    from crackbench.api.data import data_split as data_split
    from crackbench.api.evaluate import evaluate as evaluate
    from crackbench.api.export import export as export
    from crackbench.api.fetch import data_fetch as data_fetch
    from crackbench.api.generate import data_generate as data_generate
    from crackbench.api.leaderboard import leaderboard as leaderboard
    from crackbench.api.measure import marker as marker
    from crackbench.api.measure import measure as measure
    from crackbench.api.plugins import list_plugins as list_plugins
    from crackbench.api.predict import predict as predict
    from crackbench.api.run import run as run
    from crackbench.api.score import score as score
    from crackbench.api.suggest import suggest as suggest
    from crackbench.api.tune import tune as tune
    from crackbench.augment.augmentation import Augmentation as Augmentation
    from crackbench.errors import CrackbenchError as CrackbenchError
    from crackbench.feedback.evidence import Evidence as Evidence
    from crackbench.geometry import CrackMask as CrackMask
    from crackbench.geometry import Tip as Tip
    from crackbench.metrics.metric import Metric as Metric
    from crackbench.metrics.pair import Pair as Pair
    from crackbench.plugins.hooks import hookimpl as hookimpl
    from crackbench.plugins.model import Model as Model
    from crackbench.plugins.rule import Change as Change
    from crackbench.plugins.rule import Diagnosis as Diagnosis
    from crackbench.plugins.rule import Rule as Rule
    from crackbench.scoring.accumulator import Accumulator as Accumulator
    from crackbench.scoring.set_scores import Scores as Scores

_HOMES = {
    "Accumulator": "scoring.accumulator",
    "Augmentation": "augment.augmentation",
    "Change": "plugins.rule",
    "CrackMask": "geometry",
    "CrackbenchError": "errors",
    "Diagnosis": "plugins.rule",
    "Evidence": "feedback.evidence",
    "Metric": "metrics.metric",
    "Model": "plugins.model",
    "Pair": "metrics.pair",
    "Rule": "plugins.rule",
    "Scores": "scoring.set_scores",
    "Tip": "geometry",
    "compare": "api.compare",
    "data_check": "api.data",
    "data_fetch": "api.fetch",
    "data_generate": "api.generate",
    "data_split": "api.data",
    "evaluate": "api.evaluate",
    "export": "api.export",
    "hookimpl": "plugins.hooks",
    "leaderboard": "api.leaderboard",
    "list_plugins": "api.plugins",
    "marker": "api.measure",
    "measure": "api.measure",
    "predict": "api.predict",
    "run": "api.run",
    "score": "api.score",
    "suggest": "api.suggest",
    "tune": "api.tune",
}

if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any name
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'crackbench' has no attribute {name!r}")
        return getattr(import_module(f"crackbench.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
