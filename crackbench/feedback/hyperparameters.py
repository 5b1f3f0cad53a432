"""The settings that feedback changes, under names that fit any model.

Rules and Optuna turn the same hyperparameters, so that each learns from the other's trials.
"""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from crackbench.config import Settings, apply_override, setting_at

Changes = dict[str, Any]
"""New values by dotted key."""

RATE = "optim_wrapper.optimizer.lr"
DYNAMIC_WEIGHT = 30.0  # what the paper's dynamic weights come to where 3% of the pixels are crack
FAST_DECAY = 0.2  # a piecewise rate that ends under this share of its start
WITH_DICE = "CrossEntropyDice"
LOSSES: dict[str, Settings] = {
    "EdgeWeightedCrossEntropy": dict(class_weight="dynamic", edge_weight=2, dice_weight=0),
    WITH_DICE: dict(class_weight=[1, 1], edge_weight=1, dice_weight=1),
    "CrossEntropyLoss": dict(class_weight=[1, 1], edge_weight=1, dice_weight=0),
}
"""The losses that can be changed, each with its defaults in the terms of ours."""
LENGTH_TERMS = ("hairline_weight", "centreline_weight")  # which only ``WITH_DICE`` has


@dataclass(frozen=True)
class Hyperparameter:
    """A setting, or several that act as one.

    Attributes:
        read: Gives its value, or ``None`` for a config that it does not fit.
        write: Gives the changes that set it.
    """

    read: Callable[[Settings], Any]
    write: Callable[[Settings, Any], Changes]


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Return a copy of some settings with changes made."""
    settings = copy.deepcopy(settings)
    for key, value in changes.items():
        apply_override(settings, key, value)
    return settings


def read(settings: Settings, hyperparameter: str) -> Any:
    """Return a hyperparameter's value, or ``None`` if the settings do not have it."""
    return HYPERPARAMETERS[hyperparameter].read(settings) if settings else None


def turn(settings: Settings, **values: Any) -> Changes:
    """Return the changes that set these values, less those that do not fit or are in effect."""
    changes: Changes = {}
    for hyperparameter, value in values.items():
        value = float(f"{value:.2g}") if isinstance(value, float) else value
        if read(settings, hyperparameter) not in (None, value):
            own = HYPERPARAMETERS[hyperparameter].write(settings, value)
            settings, changes = changed(settings, own), changes | own
    return changes


def is_adaptive(settings: Settings) -> bool:
    """Return whether the optimiser scales its own steps, as Adam does and SGD does not."""
    return bool(setting_at(settings, "optim_wrapper.optimizer.type") != "SGD")


def decays_apart(settings: Settings) -> bool:
    """Return whether weight decay is a step of its own, as in AdamW, and not a term of the loss."""
    return setting_at(settings, "optim_wrapper.optimizer.type") in ("AdamW", "ConvMuon")


def _plain(key: str, otherwise: float | None = None) -> Hyperparameter:
    def get(settings: Settings) -> Any:
        return otherwise if (value := setting_at(settings, key)) is None else value

    return Hyperparameter(get, lambda _, value: {key: value})


def _main_loss(settings: Settings) -> str | None:
    """Return the key of the heaviest loss on the output, among those that can be changed."""
    key = "model.decode_head.loss_decode"
    if isinstance(losses := setting_at(settings, key), list):
        keys = [f"{key}.{place}" for place in range(len(losses))]
    else:
        keys = [key]
    known = [key for key in keys if setting_at(settings, f"{key}.type") in LOSSES]
    return max(known, key=lambda k: setting_at(settings, f"{k}.loss_weight") or 1, default=None)


def _loss_terms(loss: Settings) -> Settings:
    defaults = LOSSES[loss["type"]] | dict.fromkeys(LENGTH_TERMS, 0)
    return defaults | {name: loss[name] for name in defaults if loss.get(name) is not None}


def _loss_term(name: str) -> Hyperparameter:
    def get(settings: Settings) -> Any:
        key = _main_loss(settings)
        value = _loss_terms(setting_at(settings, key))[name] if key else None
        if name != "class_weight" or value is None:
            return value
        return value[1] / value[0] if isinstance(value, list) and value[0] else DYNAMIC_WEIGHT

    def put(settings: Settings, value: float) -> Changes:
        key = str(_main_loss(settings))
        loss = setting_at(settings, key)
        terms = _loss_terms(loss) | {name: [1, value] if name == "class_weight" else value}
        terms = {n: v for n, v in terms.items() if v or n == name or n not in LENGTH_TERMS}
        if loss["type"] == "CrossEntropyLoss":  # its other arguments mean nothing to ours
            return {key: {"type": WITH_DICE, "loss_weight": loss.get("loss_weight", 1), **terms}}
        if loss["type"] == WITH_DICE or name in ("class_weight", "edge_weight"):
            return {f"{key}.{name}": terms[name]}
        return {f"{key}.{part}": v for part, v in {"type": WITH_DICE, **terms}.items()}

    return Hyperparameter(get, put)


def _augmentation(name: str, **parameters: float) -> Hyperparameter:
    key = f"augmentations.{name}"
    return Hyperparameter(
        lambda settings: setting_at(settings, key) is not None,
        lambda _, wanted: {key: parameters if wanted else None},
    )


def _augmentations(*names: str) -> Hyperparameter:
    """Return one switch for several augmentations. Those that a config has keep their values."""
    keys = [f"augmentations.{name}" for name in names]

    def put(settings: Settings, wanted: bool) -> Changes:
        differing = (key for key in keys if (setting_at(settings, key) is None) == wanted)
        return {key: {} if wanted else None for key in differing}

    return Hyperparameter(lambda settings: not put(settings, True), put)


def _elastic(settings: Settings) -> float:
    elastic = setting_at(settings, "augmentations.elastic")
    return 0 if elastic is None else float(elastic.get("alpha", 3))


def _set_elastic(_: Settings, alpha: float) -> Changes:
    sigma = min(5, max(3, alpha))  # as the paper's versions pair them
    return {"augmentations.elastic": dict(alpha=alpha, sigma=sigma) if alpha else None}


def _decay(settings: Settings) -> str:
    schedule = settings["schedule"]
    if schedule["shape"] == "cosine":
        return "cosine"
    return "fast" if schedule["drop_factor"] ** schedule["drops"] < FAST_DECAY else "slow"


def _set_decay(_: Settings, decay: str) -> Changes:
    if decay == "cosine":
        return {"schedule.shape": "cosine", "schedule.warmup": 0.05}
    factor = 0.8 if decay == "slow" else 0.1
    return {"schedule.shape": "piecewise", "schedule.drops": 2, "schedule.drop_factor": factor}


def _clipping_key(settings: Settings) -> str:
    each_tensor = "optim_wrapper.gradient_threshold"
    return each_tensor if setting_at(settings, each_tensor) else "optim_wrapper.clip_grad.max_norm"


HYPERPARAMETERS = {
    "rate": _plain(RATE),
    "weight_decay": _plain("optim_wrapper.optimizer.weight_decay", 0),
    "clipping": Hyperparameter(
        lambda settings: setting_at(settings, _clipping_key(settings)),
        lambda settings, bound: {_clipping_key(settings): bound},
    ),
    "decay": Hyperparameter(_decay, _set_decay),
    "crack_weight": _loss_term("class_weight"),
    **{name: _loss_term(name) for name in ("edge_weight", "dice_weight", *LENGTH_TERMS)},
    "elastic": Hyperparameter(_elastic, _set_elastic),
    "width_scaling": _augmentation("width_scaling", low=0.8, high=1.2),
    "branch_synthesis": _augmentation("branch_synthesis"),
    "flip": _augmentation("flip"),
    "zoom": _augmentation("zoom", low=0.75, high=1.5),
    "colour_jitter": _augmentation("colour_jitter", low=0.75, high=1.25),
    "painted_cracks": _augmentations("generated_cracks", "fine_cracks", "fade"),
    "painted_surfaces": _augmentations("masonry", "aggregate", "joints", "clutter", "grit"),
    "cameras": _augmentations("camera", "exposure"),
}
