"""Every command and its Python function, on a small input and on ten times the usual one.

    python benchmarks/commands.py [--size small|large]... [--only NAME]... [--cold]

It prints a table of docs/results/performance.md. Its data has a seed that nothing was tuned
on. *Command* is a new process. *Function* is the second call in one process. *Cold* is the command
with no compiled code cached, as after an install.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import timed

SIZES = {
    "small": dict(pairs=24, runs=2, photos=1, photo="1280x960"),
    "large": dict(pairs=2400, runs=200, photos=10, photo="4000x3000"),
}
SEED = 4242
CASES = {
    "data generate": ("data generate out --count {pairs}", "data_generate('out', count={pairs})"),
    "data check": ("data check set", "data_check('set')"),
    "data split": ("data split set --out out", "data_split('set', out='out')"),
    "run": (
        "run hairline_tiny --data set --steps 10 --runs out",
        "run('hairline_tiny', data='set', steps=10, runs='out')",
    ),
    "tune": (
        "tune hairline_tiny --data set --steps 10 --trials 2 --time 1h --no-test --runs out",
        "tune('hairline_tiny', data='set', steps=10, trials=2, time='1h', test=False, runs='out')",
    ),
    "score": ("score guesses labels", "score('guesses', 'labels')"),
    "score --report": (
        "score guesses labels --report out",
        "score('guesses', 'labels', report='out')",
    ),
    "leaderboard": ("leaderboard", "leaderboard().to_json()"),
    "leaderboard --html": ("leaderboard --html out.html", "leaderboard(html='out.html')"),
    "compare": ("compare m0 m1", "compare('m0', 'm1').to_json()"),
    "suggest": ("suggest hairline_tiny", "suggest('hairline_tiny')"),
    "evaluate": (
        "evaluate hairline_tiny --test-data other --runs copy",
        "evaluate('hairline_tiny', 'other', runs='copy')",
    ),
    "export": ("export hairline_tiny --out out.onnx", "export('hairline_tiny', out='out.onnx')"),
    "predict": ("predict photos --out out", "predict('photos', 'out')"),
    "measure": ("measure photos --out out", "measure('photos', out='out')"),
    "marker": ("marker out.pdf", "marker('out.pdf')"),
    "plugins": ("plugins", "list_plugins()"),
}
"""Each one's line, and its call."""

PREPARE = """
import shutil
from pathlib import Path
import numpy as np
from PIL import Image
import crackbench
from crackbench.generator import generate_photo

crackbench.data_generate('set', count={pairs}, seed={seed})
crackbench.data_generate('other', count={pairs}, size=128, seed={seed} + 1)
for folder in ('labels', 'guesses', 'photos'):
    Path(folder).mkdir()
for label in Path('set').glob('*_lab/*.png'):
    shutil.copy(label, 'labels')
    mask = np.asarray(Image.open(label))
    Image.fromarray(np.roll(mask, 1, 0) | np.roll(mask, 2, 1)).save(f'guesses/{{label.name}}')
size = tuple(map(int, '{photo}'.split('x')))
wall = Image.fromarray(generate_photo(np.random.default_rng({seed}), (750, 1000), width_px=3).photo)
for number in range({photos}):
    wall.resize(size, Image.BICUBIC).save(f'photos/{{number}}.jpg', quality=85 + number)
crackbench.data_generate('few', count=24, seed={seed} + 2)
crackbench.run('hairline_tiny', data='few', steps=50, runs='trained')
shutil.copytree('trained', 'runs')
labels = sorted(Path('labels').iterdir())[:240]
guesses = [Path('guesses', label.name) for label in labels]
first = crackbench.score(guesses, labels, name='m0').details['run']
for number in range(1, {runs}):
    record = Path(shutil.copytree(first, f'runs/m{{number}}'), 'run.json')
    record.write_text(record.read_text().replace('"m0"', f'"m{{number}}"'))
"""
SECOND_CALL = """
import sys, time
sys.path.append({here!r})
import crackbench
from commands import tidy
for _ in range(2):
    tidy()
    start = time.perf_counter()
    crackbench.{call}
print(time.perf_counter() - start)
"""


def tidy() -> None:
    """Remove what the last case wrote in the working folder."""
    for path in (*Path().glob("out*"), *Path().glob("copy")):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree("trained", "copy")


def time_case(name: str, size: dict, *, cold: bool) -> str:
    """Return one row's cells."""
    line, call = (text.format(**size) for text in CASES[name])
    command = [sys.executable, "-m", "crackbench", *line.split()]
    tidy()
    warm = timed(command)
    script = SECOND_CALL.format(here=str(Path(__file__).parent), call=call)
    function = float(timed([sys.executable, "-c", script]).output.split()[-1])
    cells = [f"{warm.seconds:.2f}", f"{function:.2f}", f"{warm.megabytes:,.0f}"]
    if cold:
        tidy()
        with tempfile.TemporaryDirectory() as empty:
            cells += [f"{timed(command, env=os.environ | {'NUMBA_CACHE_DIR': empty}).seconds:.1f}"]
    return " | ".join(cells)


def main() -> None:
    """Print a table for each size, and the time of ``--help``."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--only", choices=CASES, action="append")
    parser.add_argument("--cold", action="store_true", help="also time each with nothing compiled")
    given, home = parser.parse_args(), Path.cwd()
    for size in given.size or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            timed([sys.executable, "-c", PREPARE.format(**SIZES[size], seed=SEED)])
            print(f"\n{size}: {SIZES[size]}\n")
            print("| | Command, s | Function, s | Peak MB |" + " Cold, s |" * given.cold)
            print("|---|--:|--:|--:|" + "--:|" * given.cold)
            for name in given.only or CASES:
                print(f"| `{name}` | {time_case(name, SIZES[size], cold=given.cold)} |", flush=True)
            os.chdir(home)
    libraries = ["-c", "import scipy.ndimage, scipy.spatial, skimage.morphology"]
    ours, theirs = (
        min(timed([sys.executable, *arguments]).seconds for _ in range(3))
        for arguments in (["-m", "crackbench", "--help"], libraries)
    )
    print(f"\n--help takes {ours:.2f} s, and importing SciPy and scikit-image {theirs:.2f} s")


if __name__ == "__main__":
    main()
