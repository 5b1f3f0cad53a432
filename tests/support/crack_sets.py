"""Small datasets whose every mask is known, for the tests of reading data."""

import numpy as np
from PIL import Image, ImageDraw

from crackbench.data.load import load_set

SIZE = (64, 96)


def crack(number, size=SIZE, width=3):
    """Return a zigzag of its own for each number."""
    height, length = size
    rows = np.random.default_rng(number).uniform(0.15, 0.85, 4) * height
    canvas = Image.new("1", (length, height))
    points = list(zip(np.linspace(0.1, 0.9, 4) * length, rows, strict=True))
    ImageDraw.Draw(canvas).line(points, 1, width)
    return np.array(canvas.convert("L")) > 0


def photo(number, mask=None):
    """Return a blotched surface of its own for each number, dark under the mask."""
    mask = crack(number) if mask is None else mask
    blotches = np.random.default_rng([1, number]).integers(130, 210, (24, 24, 3), np.uint8)
    pixels = np.array(Image.fromarray(blotches).resize(mask.shape[::-1]))
    pixels[mask] -= 100
    return pixels


def white(mask):
    return mask * np.uint8(255)


def save(path, picture, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, picture)
    elif isinstance(picture, str):
        path.write_text(picture, encoding="utf-8")
    else:
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
        image.save(path, **options)
    return path


def write_set(root, photos="images/{}.jpg", masks="masks/{}.png", numbers=range(10), encode=white):
    """Write a pair for each number, at paths that are formatted with it."""
    for number in numbers:
        if photos:
            save(root / photos.format(number), photo(number))
        if masks:
            save(root / masks.format(number), encode(crack(number)))
    return root


def by_mask(root, numbers=range(10), crack_value=None):
    """Load a set, check that each photo has its own mask, and return the samples by number."""
    numbered = {crack(number).tobytes(): number for number in numbers}
    samples = {}
    for sample in load_set(root, crack_value).samples:
        mask = sample.read_mask()
        number = numbered.get(mask.tobytes())
        assert number is not None, f"{sample.label_path} was misread"
        assert sample.crack_pixels == mask.sum()
        assert np.abs(sample.read_photo().astype(int) - photo(number)).mean() < 8
        assert samples.setdefault(number, sample) is sample
    assert sorted(samples) == sorted(numbers)
    return samples


def splits_of(samples):
    return [sample.split for _, sample in sorted(samples.items())]


def problems(dataset, kind):
    return [file for problem in dataset.problems if problem.kind == kind for file in problem.files]
