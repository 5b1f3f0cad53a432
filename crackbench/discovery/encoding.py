"""How a set's masks mark the crack, decided once from all of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask
from crackbench.discovery.census import FAINT, PROBES, Census
from crackbench.discovery.classes import EVERY_CLASS, asked_for, check_rest, fold, named_crack
from crackbench.errors import CrackbenchError
from crackbench.io.files import some
from crackbench.io.rasters import Levels, Raster, Value

Censuses: TypeAlias = Mapping[str, Census]
"""A set's masks, by the names that messages give them."""

WHITES = frozenset({1, 255, 65535})
IGNORED = frozenset({-100, -1, 255})
MOST_CRACK = 2 / 3  # a brighter value that covers more of a set than this is its background
NOISE = 24  # how far compression moves a level from its class


@dataclass(frozen=True)
class Encoding:
    """The values that are crack or, in masks with soft edges, the range of levels."""

    description: str
    crack: frozenset[Value] = frozenset()
    band: tuple[int, int] | None = None
    background: Value = 0

    def decode(self, raster: Raster) -> Mask:
        """Return the crack in a raster."""
        return self._holds(raster.levels, raster.legend)

    def crack_pixels(self, census: Census) -> int:
        """Return the number of pixels that ``decode`` would find."""
        return int(census.counts[self._holds(census.levels, census.legend)].sum())

    def for_mask(self, census: Census) -> "Encoding":
        """Return the encoding, or that of 0/1 for a mask which a cut at mid grey would erase."""
        if self.band and census.span == (0, 1) and not (census.lossy or census.fractional):
            marked = census.counts[-1] >= PROBES // 8  # more than the fringe of a cropped edge
            return Encoding(self.description, frozenset({1})) if marked else self
        return self

    def _holds(self, levels: Levels, legend: Mapping[int, Value]) -> Mask:
        if self.band:
            return (levels >= self.band[0]) & (levels <= self.band[1])
        meanings = legend or {value: value for value in self.crack if isinstance(value, int)}
        mask = np.zeros(levels.shape, bool)
        for level, value in meanings.items():
            if value in self.crack:
                mask |= levels == level
        return mask


def label_encoding(
    masks: Censuses,
    crack_value: str | None = None,
    *,
    class_names: Mapping[str, Value] | None = None,
    strict: bool = True,
) -> Encoding:
    """Decide which pixels of a set's masks are crack.

    Args:
        masks: Every mask of the set.
        crack_value: The user's choice among several classes.
        class_names: The value of each class, where a file beside the masks names them.
        strict: Whether ``crack_value`` must occur. It need not when it is meant for another set.
    """
    if crack_value is None and are_jpeg_numbers(masks):
        raise CrackbenchError(
            f"{some(masks, 3)} hold class numbers saved as JPEG, which erases thin cracks and "
            "invents others. Export them again as PNG, or give --crack-value 1 to use them anyway."
        )
    if is_shaded(masks):
        return cut_shades(masks, crack_value)
    totals = value_totals(masks)
    background = _background(totals)
    marks = set(totals) - {background}
    names = _names(masks, totals, class_names or {})
    crack: set[Value] = set()
    if crack_value is not None:
        crack = {names[name] for name in asked_for(crack_value, names)}
        if fold(crack_value) == EVERY_CLASS and not crack:
            crack = marks
        if marks and not crack and strict:
            raise CrackbenchError(
                f"No mask holds the --crack-value {crack_value}: {next(iter(masks))} and the rest "
                f"hold {some(sorted(totals, key=brightness), 12)}. Name one of those."
            )
    if not crack and len(marks) > 1:
        crack = {names[name] for name in named_crack(names)} & marks
        merged = marks <= WHITES and all(len(mask.levels) <= 2 for mask in masks.values())
        if not crack and not merged:
            raise several_classes(masks, totals)
        if crack:
            rest = [name for name in class_names or () if names.get(name) in marks - crack]
            check_rest(f"The set of {next(iter(masks))}", named_crack(names), rest)
    if crack == {background} and len(marks) == 1:
        (background,) = marks
    return classes(crack or marks, background, set(totals))


def are_jpeg_numbers(masks: Censuses) -> bool:
    """Return whether class numbers were saved as JPEG, whose noise is as large as they are."""
    faint = 0 < max((mask.span[1] for mask in masks.values()), default=0) <= FAINT
    return faint and all(mask.lossy for mask in masks.values())


def classes(crack: Collection[Value], background: Value, values: Collection[Value]) -> Encoding:
    """Return the encoding in which some values are crack."""
    if not crack:
        return Encoding(f"every pixel is {background}, so there is no crack", background=background)
    rest = _listed(value for value in values if value not in crack) or "nothing"
    description = f"{_listed(crack)} is crack and {rest} is background"
    return Encoding(description, frozenset(crack), background=background)


def value_totals(masks: Censuses) -> Counter[Value]:
    """Return the number of pixels that hold each value in a set."""
    totals: Counter[Value] = Counter()
    for mask in masks.values():
        totals.update(mask.values())
    return totals


def level_totals(masks: Censuses) -> NDArray[np.int64]:
    """Return the number of pixels at each of the 256 levels in a set."""
    totals = np.zeros(256, np.int64)
    for mask in masks.values():
        totals[mask.levels] += mask.counts
    return totals


def brightness(value: Value) -> float:
    """Return a number by which values sort from dark to bright."""
    return value if isinstance(value, int) else sum(value) / len(value)


def is_shaded(masks: Censuses) -> bool:
    """Return whether a set's further values are shades of an edge, and not classes."""
    mixed = [mask for mask in masks.values() if len(mask.levels) > 2 or mask.fractional]
    return 2 * sum(mask.blended or mask.fractional for mask in mixed) > len(mixed)


def several_classes(masks: Censuses, totals: Counter[Value]) -> CrackbenchError:
    """Return the error for masks in which more than one value could be the crack."""
    name, fullest = max(masks.items(), key=lambda item: len(item[1].levels))
    whole = sum(totals.values())
    shares = some((f"{value} on {n / whole:.2%}" for value, n in totals.most_common()), 12)
    indices = some(f"{alias} is {value}" for alias, value in fullest.aliases.items())
    # A third value beside 0 and 1 is mostly another framework's "ignore".
    likeliest = 1 if set(totals) - IGNORED == {0, 1} else totals.most_common()[-1][0]
    example = str(likeliest).strip("()").replace(" ", "")
    return CrackbenchError(
        f"{name} and the masks beside it hold {len(totals)} values ({shares} of the pixels), and "
        f"more than one could be the crack.{f' In its palette, {indices}.' if indices else ''}\n"
        f"Name it, as in --crack-value {example}. Join several with +, or give {EVERY_CLASS}."
    )


def cut_shades(masks: Censuses, crack_value: str | None = None) -> Encoding:
    """Cut JPEG or anti-aliased masks halfway between the background and the crack."""
    motley = [name for name, mask in masks.items() if mask.motley]
    if 4 * len(motley) > sum(mask.coloured for mask in masks.values()):
        raise CrackbenchError(
            f"The colours of {some(motley, 3)} blend into each other, as in a heat map, an overlay "
            "or several classes saved as JPEG. Save the masks as PNG, or the scores in grey."
        )
    totals = level_totals(masks)
    dark = totals[128:].sum() > MOST_CRACK * totals.sum()
    outward = totals[::-1] if dark else totals  # from the background's end of the scale
    ground = int(outward[:128].argmax())
    ink = _ink(outward, ground)
    settled = outward[: ground + NOISE].sum() + outward[max(ink - NOISE, ground + NOISE) :].sum()
    if settled < totals.sum() / 2:
        raise CrackbenchError(
            f"{next(iter(masks))} and the files beside it are not masks: most pixels are neither "
            "background nor crack. Give masks, not photos, overlays or heat maps."
        )

    def level(distance: int) -> int:
        return 255 - distance if dark else distance

    low, high = (ground + ink) // 2 + 1, 255
    plateaus = [mask.plateau for mask in masks.values() if mask.plateau is not None]
    if 10 * len(plateaus) > len(masks) and crack_value != EVERY_CLASS:
        middle = level(int(np.median(plateaus)))
        if crack_value is None or not crack_value.isdecimal():
            found = Counter[Value]({level(ground): int(outward[: middle // 2].sum())})
            found[level(middle)] = int(outward[middle // 2 : (middle + ink) // 2].sum())
            found[level(ink)] = int(outward[(middle + ink) // 2 :].sum())
            raise several_classes(masks, found)
        between = (middle + ink) // 2
        wants_ink = level(int(crack_value)) > between
        low, high = (between + 1, 255) if wants_ink else ((ground + middle) // 2 + 1, between)
    elif erased := [
        name for name, mask in masks.items() if _is_fainter(mask, level(ground), low - ground)
    ]:
        raise CrackbenchError(
            f"{some(erased)} mark the crack more faintly than the set's soft or JPEG masks, and "
            "would be read as empty. Save all alike, or give them as a set of their own."
        )
    first, last = sorted((level(low), level(high)))
    description = f"edges are soft or JPEG, and a brightness of {first} to {last} is crack"
    return Encoding(description, band=(first, last), background=level(ground))


def _is_fainter(mask: Census, ground: int, cut: int) -> bool:
    """Return whether a crisp mask's one mark lies nearer to the ground than the cut does."""
    if mask.lossy or len(mask.levels) != 2 or mask.counts.min() < PROBES // 8:
        return False
    return FAINT < int(np.abs(mask.levels.astype(int) - ground).max()) < cut


def _ink(outward: NDArray[np.int64], ground: int) -> int:
    """Return the crack's own level. JPEG overshoots it, unless white clips the overshoot."""
    reach = int(np.flatnonzero(outward)[-1])
    if reach == 255 or reach == ground:
        return reach
    start = (ground + reach) // 2 + 1
    running = np.cumsum(outward[start:])
    return start + int(np.searchsorted(running, 0.75 * running[-1]))


def _background(totals: Counter[Value]) -> Value:
    darkest = min(totals, key=brightness)
    if totals[darkest] >= (1 - MOST_CRACK) * sum(totals.values()):
        return darkest
    return totals.most_common(1)[0][0]


def _names(
    masks: Censuses, values: Collection[Value], class_names: Mapping[str, Value]
) -> dict[str, Value]:
    """Return every name by which a user may call a value."""
    names: dict[str, Value] = {}
    for mask in masks.values():
        names.update(mask.aliases)
    for value in values:
        colour = (value,) * 3 if isinstance(value, int) else value
        names[",".join(map(str, colour))] = names[str(value)] = value
        if 0 <= min(colour) <= max(colour) <= 255:
            names[f"#{bytes(colour).hex()}"] = value
    spelled = {name: str(value).strip("()").replace(" ", "") for name, value in class_names.items()}
    return names | {name: names[value] for name, value in spelled.items() if value in names}


def _listed(values: Iterable[Value]) -> str:
    return " or ".join(map(str, sorted(values, key=brightness)))
