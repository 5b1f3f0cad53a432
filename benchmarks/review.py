"""The review page: how true an added crack is, how soon an edit shows, and how soon it opens.

    python benchmarks/review.py clicks [--cracks 200]
    python benchmarks/review.py edits [PHOTO]
    python benchmarks/review.py opening [--work DIR]

The last two drive Chromium. Their CPU times are the server's and the browser's together. Without
a photo, the edits are made on 12 MP of generated ones, with their true masks.
"""

import argparse
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

import crackbench
from crackbench.generator import generate_photo
from crackbench.inspection.calibration import Scale
from crackbench.inspection.corrections import snap
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.corrections.polylines import tangents
from crackbench.inspection.cracks import ranked_crack
from crackbench.inspection.widths import measure_widths
from crackbench.io.orthophotos import open_photo
from crackbench.io.records import write_mask

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from review_pages import VIEW, Tab, served

FIRST_SEED = 10_000  # the snapping was tuned on seeds under 100
OFF_PX = 3  # how far beside the crack a click may be
ROUNDS = 3


def clicks(work: Path, cracks: int) -> None:
    """Click both ends and the middle of generated cracks."""
    errors = []
    for seed in range(FIRST_SEED, FIRST_SEED + cracks):
        made = generate_photo(rng := np.random.default_rng(seed), 384, cracked=True)
        line, widths = vars(made.cracks[0].branches[0]).values()
        at = [0, len(line) // 2, -1]
        beside = tangents(line)[at, ::-1] * (-1, 1) * rng.uniform(-OFF_PX, OFF_PX, (3, 1))
        Image.fromarray(made.photo).save(work / "photo.bmp")
        with open_photo(work / "photo.bmp") as file:
            trace = added_trace(file, snap(file, line[at] + beside), [])
        crack = ranked_crack([trace], Scale.none())[1]
        best = measure_widths(made.photo, line[:, ::-1], widths.clip(1), np.array([0, len(line)]))
        share = crack.length / np.hypot(*np.diff(line, axis=0).T).sum() - 1
        off = np.array([crack.mean_width, best.width.mean()]) - widths.mean()
        errors.append((widths.mean(), 100 * abs(share), *np.abs(off)))
    widths, length, width, best = np.transpose(errors)
    print(
        "| True width | Cracks | Length error | Within 3% | Width error | Within 0.3 px | ", end=""
    )
    print("On the true line |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, own in {
        "Under 2 px": widths < 2,
        "2 to 8 px": (widths >= 2) & (widths < 8),
        "Over 8 px": widths >= 8,
        "All": widths > 0,
    }.items():
        cells = [name, str(own.sum()), f"{np.median(length[own]):.1f}%"]
        cells += [f"{np.mean(length[own] <= 3):.0%}", f"{np.median(width[own]):.2f} px"]
        cells += [f"{np.mean(each[own] <= 0.3):.0%}" for each in (width, best)]
        print(f"| {' | '.join(cells)} |")


@contextmanager
def chromium():
    """Yield the system's browser."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def stopwatch(times: list):
    """Note a block's seconds, and those of the CPU in all processes but the browser's driver."""

    def spent() -> dict[int, float]:
        children = psutil.Process().children(recursive=True)
        own = (each for each in children if each.name().startswith(("python", "chrom")))
        return {each.pid: sum(each.cpu_times()[:2]) for each in own}

    before, start = spent(), time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    times.append((seconds, sum(cpu - before.get(pid, 0) for pid, cpu in spent().items())))


def show(name: str, times: list) -> None:
    """Print the medians."""
    seconds, cpu_seconds = np.median(times, axis=0)
    print(f"| {name} | {seconds:.2f} s | {cpu_seconds:.2f} s |", flush=True)


def edits(work: Path, photo: Path | None) -> None:
    """Time each edit from its last click or key until the browser has drawn the result."""
    masks = None
    if not photo:
        made = [generate_photo(np.random.default_rng(s), 1000, cracked=True) for s in range(12)]
        pixels, mask = (
            np.vstack([np.hstack([getattr(m, part) for m in made[row::3]]) for row in range(3)])
            for part in ("photo", "mask")
        )
        Image.fromarray(pixels).save(photo := work / "wall.jpg", quality=92)
        write_mask((masks := work / "masks") / "wall.png", mask)
    options = dict(masks_from=masks, mm_per_px=0.05, limits=0.3, out=work / "edited")
    (survey,) = crackbench.measure(photo, **options).photos
    cracks = sorted((each.crack for each in survey.findings), key=lambda crack: -crack.length)
    one, other = (crack.branches[0].points for crack in cracks[:2])
    start, early, middle, end = one[np.linspace(0, len(one) - 1, 13)[[0, 3, 6, 12]].astype(int)]
    box = np.multiply([(0.2, 0.2), (0.6, 0.2), (0.6, 0.6), (0.2, 0.6)], survey.size[::-1])
    steps = {
        "Reject": ("x", [middle], None),
        "Reject a part": ("p", [early, middle], None),
        "Add, with its last stretch": ("a", [start, middle, end], "Enter"),
        "Join": ("j", [middle, other[len(other) // 2]], None),
        "Split": ("s", [middle], None),
        "Exclude": ("e", box, "Enter"),
        "Gauge": ("g", [middle], "0.4"),
        "Scale": ("c", box[:2], "100"),
    }
    print(f"{np.prod(survey.size) / 1e6:.0f} MP, {len(cracks)} cracks, ", end="")
    print(f"{sum(crack.length_px for crack in cracks):,.0f} px of them")
    print("| Edit | Time | CPU |\n|---|--:|--:|")
    with served(work / "edited") as server, chromium() as browser:
        tab, undos = Tab(browser, server.url), []
        page = tab.page
        time.sleep(10)  # an engineer looks first

        @contextmanager
        def until_drawn(times: list):
            page.evaluate(f"void (window.before = {VIEW}.state.overlay)")
            time.sleep(1)
            with stopwatch(times):
                yield
                page.wait_for_function(f"{VIEW}.state.overlay !== before", polling=10)
                page.evaluate("new Promise(requestAnimationFrame)")

        for name, (key, places, last) in steps.items():
            times, is_asked = [], last not in (None, "Enter")
            for _ in range(ROUNDS):
                tab.use(key, *(places if is_asked else places[:-1]))
                point = tab.on_screen(*places[-1])
                if is_asked:
                    page.locator(".question input").fill(last)
                with until_drawn(times):
                    is_asked or page.mouse.click(*point)
                    last and page.keyboard.press("Enter")
                tab.expect_edits(1)
                with until_drawn(undos):
                    page.keyboard.press("Control+z")
            show(name, times)
        show("Undo", undos)


def opening(work: Path) -> None:
    """Time the command from its start until the first photo is drawn."""
    made = generate_photo(np.random.default_rng(0), (64, 384), width_px=4)
    times = {20: [], 2000: []}
    for count in times:
        folder = work / str(count)
        for number in range(count):
            made.photo[0, 0, :2] = divmod(number, 256)
            write_mask(folder / "masks" / f"{number}.png", made.mask)
            (folder / "photos").mkdir(exist_ok=True)
            Image.fromarray(made.photo).save(folder / "photos" / f"{number}.png")
        options = dict(masks_from=folder / "masks", mm_per_px=0.05, limits=0.3)
        if not (folder / "survey" / "report.html").exists():
            crackbench.measure(folder / "photos", out=folder / "survey", **options)
    with chromium() as browser:
        for count in [*times] * ROUNDS:
            watch = stopwatch(times[count])
            watch.__enter__()
            with served(work / str(count) / "survey") as server:
                tab = Tab(browser, server.url)
                watch.__exit__(None, None, None)
                tab.page.close()
    print("| Photos | Time | CPU |\n|---|--:|--:|")
    for count, own in times.items():
        show(f"{count:,}", own)


def main() -> None:
    """Print one table."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=["clicks", "edits", "opening"])
    parser.add_argument("photo", type=Path, nargs="?")
    parser.add_argument("--cracks", type=int, default=200)
    parser.add_argument("--work", type=Path, help="A folder in which the surveys are kept.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := given.work or Path(scratch)).mkdir(exist_ok=True)
        if given.what == "clicks":
            clicks(work, given.cracks)
        elif given.what == "edits":
            edits(work, given.photo)
        else:
            opening(work)


if __name__ == "__main__":
    main()
