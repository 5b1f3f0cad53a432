"""What it costs a run that its config fixes post-processing which validation would choose."""

from dataclasses import dataclass

from crackbench.feedback.evidence import RunEvidence
from crackbench.plugins import Change

LEAST_COST = 0.01  # of a perfect score; less is the luck of a choice among many


@dataclass(frozen=True)
class Fixed:
    """The fixed settings to blame for one fault.

    Attributes:
        cost: The share of a perfect score that freeing them would gain; 0 if none is to blame.
        evidence: A sentence with a space before it, or nothing.
        change: Frees them.
    """

    cost: float
    evidence: str
    change: Change


def fixed_too(run: RunEvidence, *, high: tuple[str, ...] = (), low: tuple[str, ...] = ()) -> Fixed:
    """Return the cost if any of these is fixed higher, or lower, than it would be chosen."""
    blamed, ours, freed = {}, run.metric("crack_error"), run.probed("free", "crack_error")
    for name in (*high, *low) if freed is not None else ():
        fixed = run.setting(f"post_processing.{name}")
        free = getattr(run.probes["free"].post_processing, name)
        if fixed is not None and (fixed > free if name in high else fixed < free):
            blamed[name] = f"{name} at {fixed:g} where validation would choose {free:g}"
    if not blamed or ours is None or freed is None or (cost := (ours - freed) / 100) < LEAST_COST:
        return Fixed(0, "", Change("", {}))
    evidence = (
        f" The config fixes {', and '.join(blamed.values())}: with nothing fixed, crack_error "
        f"is {freed:.1f} and not {ours:.1f}."
    )
    text = f"Let validation choose the {' and the '.join(blamed)}".replace("min_area", "least area")
    return Fixed(cost, evidence, Change(text, {f"post_processing.{n}": None for n in blamed}))
