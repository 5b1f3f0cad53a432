"""Widths through ``measure`` with the default model. Prints the tables of docs/results/widths.md.

    python benchmarks/widths.py PUBLIC_SETS [PART ...] [--every N]

profiles: real grey profiles of known width, swept into photos, sharp and blurred.
generated: generated photos, with open and with pale-floored cracks.
fine: generated cracks by width, which show how coarse a photo may be.
again: cracks photographed again turned, nearer, farther, dimmer, softer and as a poor JPEG.
speed: the widths of 12 MP full of cracks, and of one crack.
"""

import argparse
import logging
import tempfile
import time
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from swept import read_profiles, sweep

import crackbench
from crackbench.generator import generate_photo
from crackbench.inspection.widths import Widths, judged_width, measure_widths

BLUR_PX = 2
CLASSES_PX = (0, 0.5, 1, 2, 4, 14)
FINE_PX, EACH_FINE = (0.3, 0.5, 0.75, 1, 1.5, 2, 3), 16
GENERATED, SEED = 160, 7002  # no training set has this seed, and no constant was chosen on it
FOUND_WITHIN_PX = 3  # of the measured crack's edge
SIZES = (0.7, 1.5)


def measured(photos: list[np.ndarray]) -> list[list]:
    """Return each photo's findings, in px."""
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in enumerate(photos):
            Image.fromarray(photo).save(f"{folder}/{number:04d}.png", compress_level=1)
        return [survey.cracks for survey in crackbench.measure(folder).photos]


def table(*rows: tuple) -> None:
    """Print a heading and rows."""
    lines = [rows[0], ("---", *["--:"] * (len(rows[0]) - 1)), *rows[1:]]
    print(*(f"| {' | '.join(map(str, line))} |" for line in lines), "", sep="\n", flush=True)


def of_longest(findings: list) -> tuple[float, ...]:
    """Return the longest crack's mean and judged width, and its interval. A miss is 0 px wide."""
    if not findings:
        return 0, 0, 0, 0
    longest = max(findings, key=lambda each: each.length)
    return longest.mean_width, longest.judged_width, *longest.width_interval


def profiles(sets: Path, every: int) -> None:
    """Print the errors by site and by width."""
    known = read_profiles(sets / "width-profiles")[::every]
    true, sites = np.array([p.width_px for p in known]), np.array([p.site for p in known])
    groups = {"All": true > 0} | {site: sites == site for site in np.unique(sites)}
    groups |= {f"{a} to {b} px": (true >= a) & (true < b) for a, b in pairwise(CLASSES_PX)}
    heads = ("Found", "Mean error", "Of the judged width", "Interval holds", "Median span")
    for blur_px in (0, BLUR_PX):
        photos = [sweep(each, SEED + number, blur_px) for number, each in enumerate(known)]
        mean, judged, low, high = np.transpose([of_longest(each) for each in measured(photos)])
        rows = [
            (
                f"{name} ({chosen.sum()})",
                f"{(mean > 0)[chosen].mean():.1%}",
                *(f"{np.abs(each - true)[chosen].mean():.3f}" for each in (mean, judged)),
                f"{((low <= true) & (true <= high))[chosen].mean():.1%}",
                f"{np.median((high - low)[chosen & (mean > 0)]):.2f}",
            )
            for name, chosen in groups.items()
            if chosen.any()
        ]
        table((f"Blur of {blur_px} px", *heads), *rows)
        print(f"Mean error, scaled on the other sites: {across_sites(mean, true, sites):.3f} px\n")


def across_sites(widths: np.ndarray, true: np.ndarray, sites: np.ndarray) -> float:
    """Return the mean error once each site's widths are scaled as suits the other sites best."""
    errors = np.abs(np.arange(0.8, 1.2, 0.005)[:, None] * widths - true)
    best = {site: errors[:, sites != site].mean(axis=1).argmin() for site in set(sites)}
    return float(np.mean([errors[best[site], index] for index, site in enumerate(sites)]))


class Compared(NamedTuple):
    """A generated photo's cracks against their truth. Widths are of the length that was found."""

    found: float
    error_of_mean: float = np.nan
    error_at_points: float = np.nan
    true: float = np.nan
    low: float = np.nan
    high: float = np.nan


def compared(made, findings: list) -> Compared:
    """Take the measured width at each true point, and the highest of the cracks' intervals."""
    true = [branch for crack in made.cracks for branch in crack.branches]
    found = [branch for finding in findings for branch in finding.branches]
    if not found:
        return Compared(0)
    places = np.vstack([branch.centreline for branch in true])
    distances, nearest = KDTree(np.vstack([branch.centreline for branch in found])).query(places)
    widths = np.concatenate([branch.widths for branch in found])[nearest]
    if not (near := distances <= widths / 2 + FOUND_WITHIN_PX).any():
        return Compared(0)
    right = np.concatenate([branch.widths for branch in true])
    errors = (widths - right)[near]
    judged = [
        judged_width(
            [Widths(*[b.widths] * 3) for b in crack.branches],
            [np.ones(len(b.widths)) for b in crack.branches],
        ).width
        for crack in made.cracks
    ]
    interval = np.max([finding.width_interval for finding in findings], axis=0)
    return Compared(
        near.mean(), abs(errors.mean()), np.median(np.abs(errors)), max(judged), *interval
    )


def generated_table(title: str, groups: dict[str, list]) -> None:
    """Print a row for each group of generated photos. No interval holds a crack that is missed."""
    results = {
        name: list(map(compared, made, measured([each.photo for each in made])))
        for name, made in groups.items()
    }
    rows = []
    for name, each in (results | {"All": list(chain(*results.values()))}).items():
        found, *errors, true, low, high = np.transpose(each)
        rows.append(
            (
                f"{name} ({len(each)})",
                f"{found.mean():.0%}",
                f"{(found < 0.5).sum()}",
                *(f"{np.nanmedian(error):.3f}" for error in errors),
                f"{((low <= true) & (true <= high)).mean():.1%}",
                f"{np.nanmedian(low / true):.2f} to {np.nanmedian(high / true):.2f}",
            )
        )
    heads = ("Length found", "Mostly missed", "Median error", "At a point", "Interval holds")
    table((title, *heads, "Median interval, in widths"), *rows)


def generated(_sets: Path, every: int) -> None:
    """Print the errors on open and on pale-floored cracks."""
    rng, count = np.random.default_rng(SEED), GENERATED // every // 2
    groups = {
        name: [generate_photo(rng, cracked=True, pale_floor=pale) for _ in range(count)]
        for name, pale in (("Open", False), ("Pale floor", True))
    }
    generated_table("Photos", groups)


def fine(_sets: Path, every: int) -> None:
    """Print the same by the main crack's width."""
    rng, count = np.random.default_rng(SEED + 1), max(1, EACH_FINE // every)
    groups = {
        f"{width_px} px": [generate_photo(rng, width_px=width_px) for _ in range(count)]
        for width_px in FINE_PX
    }
    generated_table("Width", groups)


def retakes(photo: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Return the photo and six more of the same place, each with its size against the first."""
    height, width = photo.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 30, 1)
    turned = cv2.warpAffine(
        photo, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    poor = cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 40])[1], 1)
    same = (photo, turned, (photo * 0.6).astype(np.uint8), cv2.GaussianBlur(photo, (0, 0), 1), poor)
    ways = zip(SIZES, (cv2.INTER_AREA, cv2.INTER_CUBIC), strict=True)
    resized = [(cv2.resize(photo, None, fx=f, fy=f, interpolation=way), f) for f, way in ways]
    return [(each, 1) for each in same] + resized


def central_width(findings: list, photo: np.ndarray) -> float:
    """Return the mean width within the circle that every retake shows."""
    branches = [b for each in findings if not each.speck for b in each.branches]
    if not branches:
        return np.nan
    points = np.concatenate([b.centreline for b in branches])
    widths = np.concatenate([b.widths for b in branches])
    lengths = np.concatenate([np.full(len(b.widths), b.length / len(b.widths)) for b in branches])
    half = np.array(photo.shape[1::-1]) / 2
    lengths = lengths * (np.hypot(*(points - half).T) < half.min())
    return float(widths @ lengths / lengths.sum()) if lengths.any() else np.nan


def again(sets: Path, every: int) -> None:
    """Print the standard deviation of the mean width over the retakes, as a share of it."""
    rng = np.random.default_rng(SEED)
    real = sorted((sets / "deepcrack" / "test_img").iterdir())[:: 20 * every]
    known = read_profiles(sets / "width-profiles")[:: 40 * every]
    sources = {
        "Swept profiles": [sweep(each, number) for number, each in enumerate(known)],
        "Generated": [generate_photo(rng, 192, cracked=True).photo for _ in range(12 // every)],
        "`deepcrack`": [np.asarray(Image.open(p).convert("RGB"))[64:320, 64:320] for p in real],
    }
    rows = []
    for name, photos in sources.items():
        takes = [take for photo in photos for take in retakes(np.ascontiguousarray(photo))]
        found = zip(measured([photo for photo, _ in takes]), takes, strict=True)
        widths = np.reshape([central_width(c, p) / size for c, (p, size) in found], (-1, 7))
        widths = widths[np.isfinite(widths).all(axis=1)]
        spread = widths.std(axis=1) / widths.mean(axis=1)
        changes = np.median(widths[:, 1:] / widths[:, :1] - 1, axis=0)
        cells = (f"{np.median(spread):.1%}", f"{spread.max():.1%}", *(f"{c:+.0%}" for c in changes))
        rows.append((f"{name} ({len(widths)})", *cells))
    ways = ("Turned", "Dimmer", "Soft", "JPEG", *(f"{size} times" for size in SIZES))
    table(("Cracks", "Median deviation", "Largest", *ways), *rows)


def speed(_sets: Path, _every: int) -> None:
    """Print the CPU time that widths take, given the centrelines, and that the model takes."""
    made = generate_photo(np.random.default_rng(SEED), 500, width_px=4)
    photo, model = np.tile(made.photo, (6, 8, 1)), crackbench.load_model("hairline")
    branches = [branch for crack in made.cracks for branch in crack.branches]

    def widths(tiles: list[tuple[int, ...]]) -> tuple[str, str]:
        lines = [b.centreline[:, ::-1] + np.multiply(500, at) for at in tiles for b in branches]
        outline = np.concatenate([branch.widths + 1 for branch in branches] * len(tiles))
        offsets, start = np.cumsum([0, *map(len, lines)]), time.process_time()
        measure_widths(photo, np.vstack(lines), outline, offsets)
        return f"{len(outline):,}", f"{1000 * (time.process_time() - start):,.0f}"

    widths([(0, 0)])  # loads the compiled code
    start = time.process_time()
    model.predict(photo)
    model_ms = f"{1000 * (time.process_time() - start):,.0f}"
    table(
        ("Step", "Px of crack", "CPU ms"),
        ("Widths of one crack", *widths([(0, 0)])),
        ("Widths of 12 MP", *widths(list(np.ndindex(6, 8)))),
        ("The model on 12 MP", "", model_ms),
    )


def main() -> None:
    """Run the parts that are named, or all."""
    parts = {part.__name__: part for part in (profiles, generated, fine, again, speed)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("public_sets", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--every", type=int, default=1, help="take every Nth photo only")
    given = parser.parse_args()
    logging.getLogger("crackbench").setLevel(logging.ERROR)
    for name in given.parts:
        parts[name](given.public_sets, given.every)


if __name__ == "__main__":
    main()
