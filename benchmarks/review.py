"""The review page: how soon an edit shows, and how soon it opens.

    python benchmarks/review.py edits [PHOTO]
    python benchmarks/review.py opening [--work DIR]

Both drive Chromium. Their CPU times are the server's and the browser's together. Without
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
from crackbench.io.records import write_mask

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from review_pages import VIEW, Tab, served

ROUNDS = 3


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
    cracks = sorted(survey.cracks, key=lambda crack: -crack.length)
    one, other = (crack.branches[0].centreline for crack in cracks[:2])
    start, early, middle, end = one[np.linspace(0, len(one) - 1, 13)[[0, 3, 6, 12]].astype(int)]
    box = np.multiply([(0.2, 0.2), (0.6, 0.2), (0.6, 0.6), (0.2, 0.6)], survey.size[::-1])
    steps = {
        "Reject": ("x", [middle], None),
        "Reject a part": ("p", [early, middle], None),
        "Add, with its last preview": ("a", [start, middle, end], "Enter"),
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
            page.evaluate(f"void (window.before = {VIEW}.about)")
            time.sleep(1)
            with stopwatch(times):
                yield
                page.wait_for_function(f"{VIEW}.about !== before", polling=10)
                page.evaluate("new Promise(requestAnimationFrame)")

        for name, (key, places, last) in steps.items():
            times, is_asked = [], last not in (None, "Enter")
            for _ in range(ROUNDS):
                tab.use(key, *(places if is_asked else places[:-1]))
                tab.settle()
                point = tab.on_screen(*places[-1])
                if is_asked:
                    page.locator(".question input").fill(last)
                with until_drawn(times):
                    is_asked or page.mouse.click(*point)
                    last and page.keyboard.press("Enter")
                tab.expect_edits(".")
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
            crackbench.measure(folder / "photos", out=folder / "survey", separate=True, **options)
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
    parser.add_argument("what", choices=["edits", "opening"])
    parser.add_argument("photo", type=Path, nargs="?")
    parser.add_argument("--work", type=Path, help="A folder in which the surveys are kept.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := given.work or Path(scratch)).mkdir(exist_ok=True)
        if given.what == "edits":
            edits(work, given.photo)
        else:
            opening(work)


if __name__ == "__main__":
    main()
