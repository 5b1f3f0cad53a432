"""The width estimator. Every crack comes with a mask, so no model runs."""

from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage
from scipy.special import ndtr
from swept import Profile, read_profiles, sweep, swept_mask
from widths import BLUR_PX, table

from crackbench.generator import generate_photo
from crackbench.geometry import CrackMask
from crackbench.geometry.widths import smooth_paths
from crackbench.inspection.widths import along, judged_width, measure_widths

SEED = 7200  # the numbers were chosen on photos of other seeds
SWEPT_SIDE_PX, BORDER_PX = 96, 20
MASK_MARGIN_PX = (1.5, 5)  # by how much a mask is wider than its crack
DRAWN_PX = (10, 16, 40, 100, 200)

RULES = {
    "None": {},
    "Summed darkness": {"LINE_RATIO": -1e6, "GRAIN_CONTRAST": -1},
    "The edges' gap": {"SEPARATED": 1e9, "MAYBE_SEPARATED": 1e9},
    "Faint edges are grain": {"GRAIN_CONTRAST": 0},
    "Searching farther round a wide mask": {"SEARCH_SHARE": 0},
    "Pale bands": {"PALE_RATIO": 1e9},
    "Black openings": {"MAX_OPENING_PX": 0},
    "A wide mask": {"BRUSH_PX": 1e9},
    "The mask, where far wider than the edges": {"MASK_EXCESS_PX": 1e9},
    "Medians along the crack": {"MEDIAN_POINTS": 1},
    "Interval: edges that may be apart": {"MAYBE_SEPARATED": 1e9},
    "Interval: the sides' disagreement": {
        "_margins": lambda _: (along.ERROR_BELOW_PX, along.ERROR_ABOVE_PX)
    },
    "Interval: a share of the width": {"ERROR_SHARE": 0},
}
# The numbers that decide a fine crack's width, and the values from which other sites choose.
CHOICES = {
    "OPEN_DARKNESS": (0.82, 0.88, 0.94),
    "LINE_RATIO": (1.3, 1.36, 1.45),
    "GRAIN_CONTRAST": (0.07, 0.14, 0.28),
    "SEPARATED": (0.06, 0.12, 0.24),
}

# The card's ruler has 8.3 px to the mm. Each bar is its width in mm, and its middle's row and
# column in the upright photo. Left out: the bars that touch the crack or lie under glare.
CARD_PX_PER_MM, BAR_HALF_LENGTH_PX = 8.3, 12
BARS = (
    (0.5, 2664, 1903),
    (0.508, 2504, 2308),
    (0.635, 2555, 2307),
    (0.75, 2614, 1904),
    (0.762, 2606, 2307),
    (0.889, 2656, 2306),
    (1.0, 2563, 1904),
    (1.016, 2706, 2306),
    (1.25, 2512, 1905),
    (1.5, 2461, 1905),
    (1.905, 2807, 2304),
    (2.0, 2410, 1906),
    (2.54, 2858, 2304),
)


class Case(NamedTuple):
    """A photo with one centreline, and the mask's and the true width at each of its points."""

    photo: np.ndarray
    points: np.ndarray
    outline: np.ndarray
    true: np.ndarray


def swept_cases(profiles: list[Profile], blur_px: float) -> list[Case]:
    """Return the real profiles as photos, with the centrelines of loose masks."""
    rng, cases = np.random.default_rng(SEED), []
    for seed, profile in enumerate(profiles, SEED):
        mask_px = profile.width_px + rng.uniform(*MASK_MARGIN_PX) + blur_px
        mask = CrackMask(swept_mask(profile, seed, mask_px, SWEPT_SIDE_PX))
        graph = mask.centreline.graph
        longest = slice(*max(pairwise(graph.offsets), key=lambda ends: ends[1] - ends[0]))
        points, outline = smooth_paths(graph)[longest], mask.widths[graph.paths[longest]]
        inner = (np.abs(points - SWEPT_SIDE_PX / 2) < SWEPT_SIDE_PX / 2 - BORDER_PX).all(axis=1)
        photo = sweep(profile, seed, blur_px, SWEPT_SIDE_PX)
        cases.append(
            Case(photo, points[inner], outline[inner], np.full(inner.sum(), profile.width_px))
        )
    return cases


def generated_cases(widths_px: np.ndarray, side: int, *, pale_floor: bool) -> list[Case]:
    """Return the trunks of generated cracks, with rough centrelines and loose masks."""
    rng, cases = np.random.default_rng([SEED, side, pale_floor]), []
    for width_px in widths_px:
        made = generate_photo(rng, side, width_px=width_px, pale_floor=pale_floor)
        trunk = max((crack.branches[0] for crack in made.cracks), key=lambda b: len(b.widths))
        points = ndimage.uniform_filter1d(trunk.centreline[:, ::-1].round(), 5, 0, mode="nearest")
        outline = trunk.widths + rng.uniform(*MASK_MARGIN_PX)
        cases.append(Case(made.photo, points, outline, trunk.widths))
    return cases


def card_cases(path: Path) -> list[Case]:
    """Return the gauge card's bars of 0.5 mm and more."""
    photo, cases = np.asarray(ImageOps.exif_transpose(Image.open(path))), []
    columns = np.arange(-BAR_HALF_LENGTH_PX, BAR_HALF_LENGTH_PX + 1)
    points = 48.0 + np.column_stack([0 * columns, columns])
    for width_mm, row, column in BARS:
        true = np.full(len(points), width_mm * CARD_PX_PER_MM)
        crop = photo[row - 48 : row + 48, column - 48 : column + 48].copy()
        cases.append(Case(crop, points, true + np.mean(MASK_MARGIN_PX), true))
    return cases


def drawn_cases() -> list[Case]:
    """Return straight bands: lime, a black gap with a thin mask, and an invisible filling."""
    rng, cases = np.random.default_rng(SEED), []
    points = np.column_stack([np.full(100, 200.0), np.arange(100)])
    for width_px in DRAWN_PX:
        for level, mask_px in ((225, width_px + 4), (5, 2), (150, width_px)):
            grey = np.full((400, 100), 150.0)
            grey[200 - width_px // 2 : 200 + width_px // 2] = level
            grey = ndimage.gaussian_filter(grey, 0.7) + rng.normal(0, 2, grey.shape)
            photo = np.repeat(grey.round().clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)
            cases.append(Case(photo, points, np.full(100, mask_px), np.full(100, width_px)))
    return cases


def faint_cases() -> list[Case]:
    """Return straight cracks of 3 to 6 px that are only 30 to 50% as dark as black."""
    rng, cases = np.random.default_rng(SEED), []
    across, points = np.arange(-20, 21), np.column_stack([np.full(100, 20.0), np.arange(100)])
    for width_px, darkness in rng.uniform((3, 0.3), (6, 0.5), (50, 2)):
        band = ndtr((across + width_px / 2) / 0.7) - ndtr((across - width_px / 2) / 0.7)
        grey = 150 * (1 - darkness * band[:, None]) + rng.normal(0, 2, (len(across), 100))
        photo, true = np.dstack([grey.round().astype(np.uint8)] * 3), np.full(100, width_px)
        cases.append(Case(photo, points, true + MASK_MARGIN_PX[0], true))
    return cases


def measure(case: Case) -> along.Widths:
    """Return the widths at a case's points."""
    return measure_widths(case.photo, case.points, case.outline, np.array([0, len(case.points)]))


class Scores(NamedTuple):
    """For each case: the mean width's error in px and as a share, and the judged interval."""

    error: np.ndarray
    share: np.ndarray
    holds: np.ndarray
    span: np.ndarray


def score(cases: list[Case]) -> Scores:
    """Measure the cases, and compare them with their truth."""
    rows = []
    for case in cases:
        got, lengths = measure(case), [np.ones(len(case.true))]
        true = judged_width([along.Widths(*[case.true] * 3)], lengths).width
        _, low, high = judged_width([got], lengths)
        error = np.mean(got.width - case.true)
        rows.append((error, error / case.true.mean(), low <= true <= high, high - low))
    return Scores(*np.transpose(rows))


def by_site(values: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Return each site's mean."""
    return np.array([values[sites == site].mean() for site in np.unique(sites)])


def rules(sets: dict[str, list[Case]], sites: np.ndarray) -> None:
    """Print the errors and the intervals without each rule. Sites count equally."""
    rows, faint = [], faint_cases()
    for name, changes in RULES.items():
        with mock.patch.dict(vars(along), changes):
            sharp, blurred, opened, pale, wide, drawn, card = map(score, sets.values())
            faint_holds = score(faint).holds
        rows.append(
            (
                name,
                *(f"{by_site(abs(each.error), sites).mean():.3f}" for each in (sharp, blurred)),
                *(f"{abs(each.error).mean():.2f}" for each in (opened, pale, wide, drawn)),
                f"{card.share.mean():+.0%}",
                *(f"{by_site(each.holds, sites).mean():.1%}" for each in (sharp, blurred)),
                f"{np.concatenate([pale.holds, wide.holds]).mean():.1%}",
                f"{faint_holds.mean():.0%}",
                f"{np.median(sharp.span):.2f}",
            )
        )
    holds = (f"Holds: {name}" for name in ("sharp", "blurred", "pale and wide", "faint"))
    table(("Rule switched off", *sets, *holds, "Median span"), *rows)


def held_out_sites(cases: list[Case], sites: np.ndarray) -> None:
    """Print each site's error as shipped, and with the numbers that suit the other sites best."""
    trials = []
    for values in product(*CHOICES.values()):
        with mock.patch.dict(vars(along), zip(CHOICES, values, strict=True)):
            errors = [np.mean(measure(case).width - case.true) for case in cases]
        trials.append(by_site(np.abs(errors), sites))
    errors, shipped = np.array(trials), score(cases)
    best = (errors.sum(axis=1, keepdims=True) - errors).argmin(axis=0)
    columns = by_site(abs(shipped.error), sites), errors[best].diagonal()
    columns += by_site(shipped.error, sites), by_site(shipped.holds, sites)
    names = [f"{site} ({(sites == site).sum()})" for site in np.unique(sites)]
    rows = [*zip(names, *columns, strict=True), ("Mean of the sites", *np.mean(columns, axis=1))]
    table(
        ("Site", "Mean error", "Tuned on the other sites", "Bias", "Interval holds"),
        *((n, f"{a:.3f}", f"{b:.3f}", f"{c:+.2f}", f"{d:.1%}") for n, a, b, c, d in rows),
    )


def card_bars(cases: list[Case]) -> None:
    """Print each bar's excess, beside that of its own profile at half its depth, in px.

    The last two columns are how far each of its sides takes from 20 to 80% of that depth.
    """
    rows, step = [], 0.02
    for (width_mm, _, _), case in zip(BARS, cases, strict=True):
        true = case.true[0]
        grey = case.photo[:, case.points[:, 1].astype(int), 1].mean(axis=1)
        across = np.arange(0, true / 2 + 10, step)
        sides = [np.interp(48 + way * across, np.arange(len(grey)), grey) for way in (-1, 1)]
        risen = [(side - np.min(sides)) / (side[-1] - np.min(sides)) for side in sides]
        low, half, high = (
            np.array([across[(side > level).argmax()] for side in risen])
            for level in (0.2, 0.5, 0.8)
        )
        excess = measure(case).width.mean() - true, half.sum() - true
        cells = (*(f"{each:+.1f}" for each in excess), *(f"{each:.1f}" for each in high - low))
        rows.append((f"{width_mm:.2f}", f"{true:.1f}", *cells))
    heads = ("Excess as measured", "At half depth", "Upper edge's rise", "Lower edge's rise")
    table(("Bar, mm", "In px", *heads), *rows)


def main(folder: Path) -> None:
    """Make the cases once, and print the three tables."""
    profiles = read_profiles(folder / "width-profiles")
    sites = np.array([profile.site for profile in profiles])
    sets = {
        "Sharp": swept_cases(profiles, 0),
        "Blurred": swept_cases(profiles, BLUR_PX),
        "Open": generated_cases(np.geomspace(0.5, 16, 100), 192, pale_floor=False),
        "Pale floor": generated_cases(np.geomspace(2, 16, 100), 192, pale_floor=True),
        "Wide": generated_cases(np.geomspace(16, 60, 40), 384, pale_floor=True),
        "Drawn": drawn_cases(),
        "Card": card_cases(folder / "large-photos" / "10_escala.JPG"),
    }
    rules(sets, sites)
    held_out_sites(sets["Sharp"], sites)
    card_bars(sets["Card"])
