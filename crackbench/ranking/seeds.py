"""What is known of how a run was made, and which runs differ in their seed alone."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from crackbench.runs.record import Run

NAMED_SEED = re.compile(r"(.+?)[ _/@:,.-]+seed[ _=-]?(\d{1,20})", re.IGNORECASE | re.DOTALL)
"""Outside predictions have no config, so a name such as ``unet_seed1`` declares the seed."""


@dataclass(frozen=True)
class Making:
    """The checked facts of ``run.json``. Those that a run does not record are ``None``.

    Attributes:
        name: The run's name, without a declared seed.
        recipe: Equal for runs of the same name, settings and training data.
        length: The training's length as it was asked for.
        trained_on: The training sets' names, each with whether it is generated.
        flops: For one image of 256 × 256 px.
    """

    name: str
    recipe: str | None
    seed: int | None
    steps: int | None
    length: str | None
    device: str | None
    trained_on: tuple[tuple[str, bool], ...]
    pretrained: bool | None
    parameters: int | None
    flops: float | None
    megapixels_per_second: float | None

    @classmethod
    def of(cls, run: Run) -> "Making":
        """Read a run's record. A mangled one raises one of ``DAMAGE``."""
        record = run.record
        name, recipe, seed = run.name, _field(record, "recipe", str), _field(record, "seed", int)
        if record.get("kind") == "outside" and (declared := NAMED_SEED.fullmatch(name)):
            name, recipe, seed = declared[1], f"outside {declared[1]}", int(declared[2])
        return cls(
            name,
            recipe,
            seed,
            _field(record, "steps", int),
            _field(record, "length", str),
            _field(_field(record, "hardware", dict) or {}, "device", str),
            tuple((str(s["name"]), bool(s["generated"])) for s in record.get("data") or ()),
            _field(record, "pretrained", bool),
            _field(record, "parameters", int),
            _field(record, "flops", int, float),
            _field(record, "megapixels_per_second", int, float),
        )

    @property
    def from_random_weights(self) -> bool:
        """Whether it was trained, and without pretrained weights."""
        return self.pretrained is False and bool(self.steps)


def group_seeds(makings: Sequence[Making]) -> list[list[int]]:
    """Return the places of the runs in each group, by seed. The runs come oldest first.

    A seed that was trained twice is no second sample: its newest run joins the group, and the
    older one stands apart. Groups are in the order of their newest runs.
    """
    steps_of_length: dict[Hashable, set[int | None]] = defaultdict(set)
    for making in makings:
        steps_of_length[making.recipe, making.length, making.device].add(making.steps)
    groups: dict[Hashable, list[int]] = defaultdict(list)
    repeats: Counter[Hashable] = Counter()
    for place, making in reversed(list(enumerate(makings))):
        key: Hashable = place
        if making.recipe is not None and making.seed is not None:
            # A length in minutes comes to other steps with each seed.
            asked = (making.recipe, making.length, making.device)
            timed = making.length is not None and len(steps_of_length[asked]) > 1
            same = asked if timed else (making.recipe, making.steps)
            repeats[same, making.seed] += 1
            key = (same, repeats[same, making.seed])
        groups[key].append(place)
    return [sorted(g, key=lambda place: makings[place].seed or 0) for g in groups.values()][::-1]


def _field(record: dict[str, Any], key: str, *kinds: type) -> Any:
    value = record.get(key)
    finite = not isinstance(value, float) or math.isfinite(value)
    if value is not None and not (isinstance(value, kinds) and finite):
        raise TypeError(f"its {key} is {value!r}")
    return value
