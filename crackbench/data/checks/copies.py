"""Finding photos that are the same picture, even if saved again, scaled, flipped or turned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crackbench.data.splits import equal
from crackbench.io.photos import read_photo

THUMBNAIL = 32
FREQUENCIES = 12
BLOCK = 256  # photos compared at a time, so that memory does not grow with the set's square
LEAST_LIKENESS = 0.8  # of two signatures, for their textures to be worth comparing
LEAST_CORRELATION = 0.6
MOST_ROUNDING = 3  # grey levels by which thumbnails of equal pixels differ between formats


@dataclass(frozen=True, slots=True)
class Likeness:
    """A photo's size, the digest of its file, and a small grey copy."""

    path: Path
    size: tuple[int, int]
    digest: bytes
    thumbnail: bytes


def similar(photos: Sequence[Likeness]) -> list[tuple[int, int]]:
    """Return links that join every photo to its copies and near copies."""
    links = equal(photo.digest for photo in photos)
    repeated = {later for _, later in links}
    distinct = [index for index in range(len(photos)) if index not in repeated]
    thumbnails = [photos[index].thumbnail for index in distinct]
    return links + [(distinct[one], distinct[other]) for one, other in _near(thumbnails)]


def same_pixels(one: Likeness, other: Likeness) -> bool:
    """Return whether two photos decode alike, whatever their formats and metadata."""
    if one.digest == other.digest:
        return True
    first, second = _stack([one.thumbnail, other.thumbnail])
    if one.size != other.size or np.abs(first - second).mean() > MOST_ROUNDING:
        return False
    return _pixel_digest(one) == _pixel_digest(other)


@lru_cache(maxsize=1024)
def _pixel_digest(photo: Likeness) -> bytes:
    return sha256(read_photo(photo.path).data).digest()


def _stack(thumbnails: Sequence[bytes]) -> NDArray[np.float32]:
    pixels = np.frombuffer(b"".join(thumbnails), np.uint8)
    return pixels.reshape(-1, THUMBNAIL, THUMBNAIL).astype(np.float32)


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    flat = vectors.reshape(len(vectors), -1)
    return np.asarray(flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-3))


def _signatures(thumbnails: Sequence[bytes]) -> NDArray[np.float32]:
    """Return the sizes of the cosine transform's terms, which no flip or turn changes."""
    waves = np.arange(FREQUENCIES)
    basis = np.cos(np.outer(waves, np.arange(THUMBNAIL) + 0.5) * np.pi / THUMBNAIL)
    basis = basis.astype(np.float32)
    # Photos hold far more of the low frequencies, which say least about which photo it is.
    terms = np.abs(basis @ _stack(thumbnails) @ basis.T) * np.hypot.outer(waves, waves)
    rows, columns = np.triu_indices(FREQUENCIES)
    either_way = (terms + terms.transpose(0, 2, 1))[:, rows[1:], columns[1:]].astype(np.float32)
    return _unit(either_way - either_way.mean(axis=1, keepdims=True))


def _texture(thumbnails: Sequence[bytes]) -> NDArray[np.float32]:
    """Return the fine grain, clipped so that a like crack or joint alone makes no match."""
    grey = _stack(thumbnails)
    sides = grey[:, 2:, 1:-1] + grey[:, :-2, 1:-1] + grey[:, 1:-1, 2:] + grey[:, 1:-1, :-2]
    grain = 4 * grey[:, 1:-1, 1:-1] - sides
    limit = np.maximum(np.median(np.abs(grain[:, 1::3, 1::3]), axis=(1, 2), keepdims=True), 1)
    return _unit(grain.clip(-limit, limit)).reshape(grain.shape)


def _near(thumbnails: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    starts = range(0, len(thumbnails), BLOCK)
    if not starts:
        return
    signatures = np.concatenate([_signatures(thumbnails[at : at + BLOCK]) for at in starts])
    for start in starts:
        # Each photo is tried against the likest one before it; chains join the rest.
        likeness = signatures[start : start + BLOCK] @ signatures[: start + BLOCK].T
        likeness[:, start:] = np.tril(likeness[:, start:], -1)
        (rows,) = np.nonzero(likeness.max(axis=1) > LEAST_LIKENESS)
        if not len(rows):
            continue
        earlier, later = likeness[rows].argmax(axis=1), rows + start
        ours = _texture([thumbnails[index] for index in later.tolist()])
        theirs = _texture([thumbnails[index] for index in earlier.tolist()])
        turns = [np.rot90(side, k, (1, 2)) for side in (theirs, theirs[:, ::-1]) for k in range(4)]
        best = np.max([np.einsum("nyx,nyx->n", ours, turned) for turned in turns], axis=0)
        alike = best > LEAST_CORRELATION
        yield from zip(earlier[alike].tolist(), later[alike].tolist(), strict=True)
