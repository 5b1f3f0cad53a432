"""How well do maps count length once, and how well is change found?

python benchmarks/change.py PUBLIC_SETS [--only PART]... [--walls 12] [--seed 0]

PUBLIC_SETS holds `beam`, `large-photos`, `brickwork`, `uavcrack`, `tunnel` and `wall-pan`, which
is the frames of that video. docs/results/change.md has the method of each part.
"""

import argparse
import resource
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from scipy.spatial import KDTree

import crackbench
from crackbench.inspection.changes import PointChange
from crackbench.io.photos import read_photo

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import revisits as drawn

NEAR_PX = 4  # a point that is called new is right within this of a new crack


def views(given, work):
    """Cut views from whole photos, and compare their map with the photo's own survey."""
    photos = [given.data / "beam/handheld-after-1.jpg", *(given.data / "large-photos").iterdir()]
    for number, (path, grid) in enumerate(zip(sorted(photos), [(2, 3), (3, 4)] * 2, strict=True)):
        rng, folder = np.random.default_rng([given.seed, number]), work / f"views-{number}"
        whole = cv2.resize(read_photo(path), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        outlines = np.zeros(whole.shape[:2], np.uint8)
        for index, box in enumerate(drawn.grid_of(whole.shape[:2], *grid)):
            view, matrix = drawn.view_of(rng, whole, box, blur=(0.3, 0.9))
            drawn.save(folder, str(index), view)
            outlines |= cv2.warpPerspective(
                np.ones(view.shape[:2], np.uint8), matrix, whole.shape[1::-1]
            )
        drawn.save(work, "whole", np.dstack([whole, 255 * outlines]))
        one = crackbench.measure(work / "whole.png", mm_per_px=1)
        joined = crackbench.measure(folder, mm_per_px=1)
        alone = sum(photo.totals["length"] for photo in joined.photos)
        ratios = [each / one.totals["length"] for each in (joined.totals["length"], alone)]
        cracks = [
            sum(c.is_certain for s in each.surfaces for c in s.cracks) for each in (joined, one)
        ]
        yield (
            f"{path.name}: {len(joined.maps[0].photos)} of {np.prod(grid)} views on one map, "
            + "length {:.3f} ({:.2f} apart), cracks {} for {}".format(*ratios, *cracks)
        )


def pan(given, work):
    """Compare all frames of a pan with every tenth."""
    frames = sorted((given.data / "wall-pan").glob("*.jpg"))
    for step in (given.every, 10):
        survey = crackbench.measure(frames[::step], mm_per_px=1)
        sizes = [len(each.photos) for each in survey.maps]
        length = survey.totals["length"]
        yield f"every {step}: maps of {sizes} of {len(survey.photos)} frames, {length:.0f} px"


def strangers(given, work):
    """Count the joins among pictures of different scenes."""
    for name, pattern in {
        "brickwork": "*/*",
        "uavcrack": "test_img/*",
        "tunnel": "syn*/B/*_1.png",
    }.items():
        photos = sorted((given.data / name).glob(pattern))[:: given.every * 3]
        yield f"{name}: {len(crackbench.measure(photos).maps)} maps among {len(photos)} pictures"


def beam(given, work):
    """Compare the load step with correlation, and two views of one step with each other."""
    before, after = (given.data / f"beam/fixed-{each}.jpg" for each in ("before", "after"))
    crack = max(_compared(before, after, work).photos[0].cracks, key=lambda each: each.area)
    opening = np.median(list(_openings(before, after, crack)))
    yield f"load step: {crack.growth.widening:.1f} px wider, {opening:.1f} px by correlation"
    pair = [given.data / f"beam/handheld-after-{each}.jpg" for each in (1, 2)]
    for order in (pair, pair[::-1]):
        survey = _compared(*order, work)
        shares = {key: each / survey.totals["length"] for key, each in survey.changes.items()}
        yield "one step: " + ", ".join(f"{key} {share:.1%}" for key, share in shares.items())


def revisits(given, work):
    """Revisit walls on which one crack is as it was, one is wider, one longer and one new."""
    counts, found, held, false = np.zeros(4), [], [], []
    surfaces = sorted((given.data / "crack-free").glob("*.jpg"))
    for number in range(given.walls):
        rng = np.random.default_rng([given.seed, number])
        real = read_photo(rng.choice(surfaces))
        wall = cv2.resize(real, (640, 640)) if number % 2 else drawn.bare_wall(rng, 640)
        same, wider, longer, new = (
            drawn.winding(rng, (70, y), (570, y + rng.uniform(-20, 20)), rng.uniform(1, 3))
            for y in rng.permutation([130, 255, 385, 510])
        )
        half, darkness = len(longer.points) // 2, rng.uniform(0.6, 0.9)
        earlier = [same, wider, longer._replace(points=longer.points[:half])]
        later = [same, wider._replace(width=wider.width + 0.5), longer, new]
        for name, lines in {"earlier": earlier, "later": later}.items():
            view, matrix = drawn.view_of(
                rng, drawn.cracked(wall, lines, darkness), (30, 30, 580, 580)
            )
            drawn.save(work, name, view)
        photo = _compared(work / "earlier.png", work / "later.png", work).photos[0]
        lines = [
            cv2.perspectiveTransform(each.points[None], np.linalg.inv(matrix))[0] for each in later
        ]
        counts += _new_counts(photo, np.vstack([lines[2][half:], lines[3]]))
        for line, truth in zip(lines, (0, 0.5, 0), strict=False):
            crack = min(photo.cracks, key=lambda c: c.distance_to(*line[half // 2]), default=None)
            (found if truth else false).append(bool(crack and crack.growth.wider_length > 100))
            if crack and (interval := crack.growth.widening_interval):
                held.append(interval[0] <= truth <= interval[1])
    yield f"new crack: {_f_measure(counts)}"
    yield f"widening found in {np.mean(found):.0%}, and invented in {np.mean(false):.0%}"
    yield f"{np.mean(held):.0%} of {len(held)} intervals hold the truth"


def tunnel(given, work):
    """Take each pair's photo with the crack as the later one."""
    for kind in ("real", "synthetic"):
        root, counts, seen = given.data / f"tunnel/{kind}_crack_changes", np.zeros(4), np.zeros(4)
        names = sorted(each.name for each in (root / "A").iterdir())
        for name in names[given.seed :: max(given.every, len(names) // given.walls)]:
            photo = _compared(root / "B" / name, root / "A" / name, work).photos[0]
            label = crackbench.CrackMask(cv2.imread(str(root / "label" / name), 0) > 127)
            truth = np.argwhere(label.skeleton)[:, ::-1]
            counts += _new_counts(photo, truth)
            seen += _new_counts(photo, truth, list(PointChange))
        yield f"{kind}: {_f_measure(counts)}. The model finds {seen[2] / seen[3]:.0%} of the length"


def speed(given, work):
    """Time a row of photos with and without joining and comparing."""
    rng, whole = np.random.default_rng(given.seed), None
    for count in given.photos:
        shutil.rmtree(folder := work / "row", ignore_errors=True)
        for index in range(count):
            more = crackbench.generator.generate_photo(rng, (1000, 900), width_px=3).photo
            whole = np.hstack([more[:, ::-1] if whole is None else whole[:, -700:], more])
            for visit in ("earlier", "later"):
                drawn.save(
                    folder / visit, f"{index:03}", drawn.view_of(rng, whole, (50, 50, 1400, 900))[0]
                )
        options = {
            "apart": dict(separate=True),
            "joined": {},
            "compared": dict(previous=folder / "joined"),
        }
        seconds = {}
        for name, own in options.items():
            start = time.process_time()
            crackbench.measure(
                folder / ("later" if name == "compared" else "earlier"), out=folder / name, **own
            )
            seconds[name] = time.process_time() - start
        ratios = ", ".join(
            f"{name} {each / seconds['apart']:.2f}" for name, each in seconds.items()
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        each = seconds["compared"] / count
        yield f"{count} photos: {each:.2f} CPU-s each; {ratios}; {peak:.0f} MB"


def _compared(earlier, later, work):
    shutil.rmtree(work / "survey", ignore_errors=True)
    crackbench.measure(earlier, out=work / "survey")
    return crackbench.measure(later, previous=work / "survey")


def _new_counts(photo, truth, kinds=(PointChange.NEW,)):
    """Return the points called new that are right and all of them, and the same for the truth."""
    branches = [branch for crack in photo.cracks for branch in crack.branches]
    called = np.vstack(
        [np.zeros((0, 2)), *(b.centreline[np.isin(b.changes, kinds)] for b in branches)]
    )
    near = [(KDTree(b).query(a)[0] <= NEAR_PX).sum() for a, b in ((called, truth), (truth, called))]
    return near[0], len(called), near[1], len(truth)


def _f_measure(counts):
    precision, recall = counts[::2] / counts[1::2].clip(1)
    f = 2 * precision * recall / max(1e-9, precision + recall)
    return f"F {f:.3f}, precision {precision:.3f}, recall {recall:.3f}"


def _openings(before, after, crack):
    """Yield how far the two sides have moved apart across the wider half of the main line."""
    old, new = (cv2.imread(str(each), 0) for each in (before, after))
    main = crack.branches[0]
    for at in np.flatnonzero(main.widths > crack.judged_width / 2)[50:-50:50]:
        way = np.subtract(*main.centreline[[at + 50, at - 50]])
        normal, shifts = way[::-1] * (1, -1) / np.hypot(*way), []
        for side in (-1, 1):
            x, y = np.rint(main.centreline[at] + 130 * side * normal).astype(int)
            patch, around = (
                new[y - 50 : y + 50, x - 50 : x + 50],
                old[y - 110 : y + 110, x - 110 : x + 110],
            )
            shifts.append(cv2.minMaxLoc(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED))[3])
        yield np.subtract(*shifts) @ normal


PARTS = {each.__name__: each for each in (views, pan, strangers, beam, revisits, tunnel, speed)}


def main():
    """Print each part's lines."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--walls", type=int, default=40, help="to revisit")
    parser.add_argument("--every", type=int, default=1, help="take every Nth frame or pair")
    parser.add_argument("--photos", type=int, nargs="+", default=[50, 500], help="to time")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for name in given.only or PARTS:
        with TemporaryDirectory() as work:
            for line in PARTS[name](given, Path(work)):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
