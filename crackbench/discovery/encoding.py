"""How a set's masks mark the crack, decided once from all of them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crackbench.discovery.classes import EVERY_CLASS, choose_classes
from crackbench.discovery.mask_stats import FAINT, PROBES, MaskStats
from crackbench.errors import CrackbenchError
from crackbench.io.files import name_list
from crackbench.io.masks import Encoding
from crackbench.io.rasters import Value

Masks: TypeAlias = Mapping[Path, MaskStats]

WHITES = frozenset({1, 255, 65535})
MOST_CRACK = 2 / 3  # a brighter value that covers more of a set's labels may be their background
PLAIN_BACKGROUND = 0.8  # below this, it may as well be a close-up's crack
NOISE = 24  # how far compression moves a level from its class


def label_encoding(
    masks: Masks, asked: str | None, classes: Mapping[str, Value], *, strict: bool = True
) -> Encoding:
    """Decide which pixels of a set's masks are crack, given the user's choice and class names."""
    if asked is None:
        refuse_jpeg_numbers(masks, "Save them as PNG, or give --crack-value 1 to use them anyway.")
    if is_shaded(masks):
        return cut_shades(masks, asked)
    totals = value_totals(masks)
    background = min(totals, key=brightness)
    if totals[background] < (1 - MOST_CRACK) * totals.total():
        background, pixels = totals.most_common(1)[0]
        if len(totals) == 2 and pixels < PLAIN_BACKGROUND * totals.total() and asked is None:
            raise several_classes(masks, totals)
    aliases = {
        name: value for mask in masks.values() for name, value in mask.palette.aliases.items()
    }
    names = aliases | value_names(totals)
    spelled = {name: str(value).strip("()").replace(" ", "") for name, value in classes.items()}
    names |= {name: names.get(text, classes[name]) for name, text in spelled.items()}
    called = {names[n]: n for n in (*aliases, *classes) if not n.isdecimal()}
    marks = {value: called.get(value, "") for value in totals if value != background}
    where = f"{next(iter(masks))} and the masks beside it"
    crack = choose_classes(where, marks, names, asked, strict=strict)
    merged = marks.keys() <= WHITES and all(len(mask.counts) <= 2 for mask in masks.values())
    if not crack and len(marks) > 1 and not merged:
        raise several_classes(masks, totals)
    return Encoding(tuple(sorted(crack or marks, key=brightness)))


def describe_masks(encoding: Encoding, masks: Masks) -> str:
    """Return in words how some masks are read."""
    if encoding.band:
        low, high = encoding.band
        return (
            f"masks in which edges are soft or JPEG, and a brightness of {low} to {high} is crack"
        )
    others = sorted(value_totals(masks).keys() - set(encoding.crack), key=brightness)
    crack, rest = (" or ".join(map(str, own[:12])) or "nothing" for own in (encoding.crack, others))
    return f"masks in which {crack} is crack and {rest} is background"


def refuse_jpeg_numbers(masks: Masks, fix: str) -> None:
    """Refuse class numbers that were saved as JPEG, whose noise is as large as they are."""
    faint = 0 < max(mask.span[1] for mask in masks.values()) <= FAINT
    if faint and all(mask.palette.lossy for mask in masks.values()):
        raise CrackbenchError(
            f"{name_list(masks, 3)} hold class numbers saved as JPEG, which erases thin cracks and "
            f"invents others. {fix}"
        )


def value_totals(masks: Masks) -> Counter[Value]:
    """Return the number of pixels that hold each value in a set."""
    totals: Counter[Value] = Counter()
    for mask in masks.values():
        totals.update(mask.values())
    return totals


def level_totals(masks: Masks) -> NDArray[np.int64]:
    """Return the number of pixels at each of the 256 levels in a set."""
    totals = np.zeros(256, np.int64)
    for mask in masks.values():
        totals[mask.palette.levels] += mask.counts
    return totals


def value_names(values: Iterable[Value]) -> dict[str, Value]:
    """Return the numbers and colours by which a user may call each value."""
    names: dict[str, Value] = {}
    for value in values:
        colour = (value,) * 3 if isinstance(value, int) else value
        names[",".join(map(str, colour))] = names[str(value)] = value
        if 0 <= min(colour) <= max(colour) <= 255:
            names[f"#{bytes(colour).hex()}"] = value
    return names


def brightness(value: Value) -> float:
    """Return a number by which values sort from dark to bright."""
    return value if isinstance(value, int) else sum(value) / len(value)


def is_shaded(masks: Masks) -> bool:
    """Return whether a set's further values are shades of an edge, and not classes."""
    mixed = [mask for mask in masks.values() if len(mask.counts) > 2 or mask.fractional]
    return 2 * sum(mask.blended or mask.fractional for mask in mixed) > len(mixed)


def several_classes(masks: Masks, totals: Counter[Value]) -> CrackbenchError:
    """Return the error for masks in which more than one value could be the crack."""
    name, fullest = max(masks.items(), key=lambda item: len(item[1].counts))
    shares = name_list(
        (f"{value} on {n / totals.total():.2%}" for value, n in totals.most_common()), 12
    )
    indices = name_list(f"{alias} is {value}" for alias, value in fullest.palette.aliases.items())
    # A third value beside 0 and 1 is mostly another framework's "ignore".
    likeliest = 1 if set(totals) == {0, 1, 255} else totals.most_common()[-1][0]
    example = str(likeliest).strip("()").replace(" ", "")
    return CrackbenchError(
        f"{name} and the masks beside it hold {len(totals)} values ({shares} of the pixels), and "
        f"more than one could be the crack.{f' In its palette, {indices}.' if indices else ''}\n"
        f"Name it, as in --crack-value {example}. Join several with +, or give {EVERY_CLASS}."
    )


def cut_shades(masks: Masks, asked: str | None) -> Encoding:
    """Cut JPEG or anti-aliased masks halfway between the background and the crack."""
    mixed = [name for name, mask in masks.items() if mask.palette.many_hues]
    if 4 * len(mixed) > sum(mask.palette.coloured for mask in masks.values()):
        raise CrackbenchError(
            f"The colours of {name_list(mixed, 3)} blend into each other, as in a heat map, an "
            "overlay or several classes saved as JPEG. Save the masks as PNG, or scores in grey."
        )
    totals = level_totals(masks)
    flip = 255 * int(totals[128:].sum() > MOST_CRACK * totals.sum())
    outward = totals[::-1] if flip else totals  # from the background's end of the scale
    ground = int(outward[:128].argmax())
    ink = _ink(outward, ground)
    settled = outward[: ground + NOISE].sum() + outward[max(ink - NOISE, ground + NOISE) :].sum()
    if settled < totals.sum() / 2:
        raise CrackbenchError(
            f"{next(iter(masks))} and the files beside it are not masks: most pixels are neither "
            "background nor crack. Give masks, not photos, overlays or heat maps."
        )
    low, high = (ground + ink) // 2 + 1, 255
    plateaus = [mask.plateau ^ flip for mask in masks.values() if mask.plateau is not None]
    if 10 * len(plateaus) > len(masks) and asked != EVERY_CLASS:
        middle = int(np.median(plateaus))
        cuts = [(ground + middle) // 2 + 1, (middle + ink) // 2 + 1]
        if asked is None or not asked.isdecimal():
            areas = zip((ground, middle, ink), np.split(outward, cuts), strict=True)
            raise several_classes(masks, Counter({v ^ flip: int(n.sum()) for v, n in areas}))
        low, high = (cuts[1], 255) if int(asked) ^ flip >= cuts[1] else (cuts[0], cuts[1] - 1)
    elif erased := [
        n for n, mask in masks.items() if _is_fainter(mask, ground ^ flip, low - ground)
    ]:
        raise CrackbenchError(
            f"{name_list(erased)} mark the crack more faintly than the set's soft or JPEG masks, "
            "and would be read as empty. Save all alike, or give them as a set of their own."
        )
    return Encoding(band=(255 - high, 255 - low) if flip else (low, high))


def _is_fainter(mask: MaskStats, ground: int, cut: int) -> bool:
    """Return whether a crisp mask's one mark lies nearer to the ground than the cut does."""
    if mask.palette.lossy or len(mask.counts) != 2 or mask.counts.min() < PROBES // 8:
        return False  # a few pixels are the fringe of a cropped edge
    return int(np.abs(mask.palette.levels.astype(int) - ground).max()) < cut


def _ink(outward: NDArray[np.int64], ground: int) -> int:
    """Return the crack's own level. JPEG overshoots it, unless white clips the overshoot."""
    reach = int(np.flatnonzero(outward)[-1])
    if reach == 255 or reach == ground:
        return reach
    start = (ground + reach) // 2 + 1
    running = np.cumsum(outward[start:])
    return start + int(np.searchsorted(running, 0.75 * running[-1]))
