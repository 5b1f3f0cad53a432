"""The records of a feedback rule."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crackbench.feedback.evidence import Evidence


@dataclass(frozen=True)
class Change:
    """One thing to try.

    Attributes:
        text: What to do, as a short imperative: ``"Raise the rate"``.
        settings: New values by dotted key, as ``--set`` takes them.
    """

    text: str
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Diagnosis:
    """A fault that a rule has found.

    Attributes:
        severity: From 0 to 1: roughly the share of a perfect score that the fault costs. It orders
            the diagnoses.
        evidence: A sentence or two with the figures that show it.
        changes: The likeliest first. Those that are in effect, or were tried, are passed over.
        figures: The evidence again, for programs.
        advice: What might help that no setting can do.
    """

    severity: float
    evidence: str
    changes: Sequence[Change] = ()
    _: KW_ONLY
    figures: Mapping[str, float | None] = field(default_factory=dict)
    advice: str = ""


@dataclass(frozen=True)
class Rule:
    """A diagnosis that ``suggest`` and ``tune`` can make.

    Attributes:
        name: The fault's name.
        diagnose: Returns ``None`` if the run does not have the fault.
        bears_on: Metrics that the fault harms most. Its severity is doubled under their ``--by``.
        description: One line for ``crackbench plugins``.
    """

    name: str
    diagnose: Callable[[Evidence], Diagnosis | None]
    _: KW_ONLY
    bears_on: tuple[str, ...] = ()
    description: str = ""
