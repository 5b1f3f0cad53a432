"""Pairing files by name: masks with photos, predictions with labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from urllib.parse import unquote

from crackbench.discovery.words import (
    FILLERS,
    ROLE_WORDS,
    SPLIT_WORDS,
    folder_words,
    part_stem,
    plain_stem,
    role_of,
    split_of,
)
from crackbench.io.files import any_path, shared_start

# Digits tell images apart, even where they happen to agree; nnU-Net's _0000 does not.
ENDING = re.compile(r"(?:\D+|_0000)$", re.IGNORECASE)
CITYSCAPES = re.compile(r"_(leftImg8bit|gt(Fine|Coarse)_label(Train)?Ids)", re.IGNORECASE)
MATLAB = re.compile(r"^Label_\d+_")
LABEL_STUDIO = re.compile(r"[0-9a-f]{8}(-|__)(?=.)")
GAP = re.compile(r"[-_. ]+")
LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a file lies below the folder that was given."""

    folders: tuple[str, ...]
    stem: str

    @classmethod
    def of(cls, path: Path, root: Path, image: str = "") -> "Place":
        """Return the place of a file that was found under a folder, or of an image in the file."""
        folders, inner = path.parts[len(root.parts) : -1], any_path(image) if image else None
        # The file's own name counts as a folder: instances_train.json gives a split.
        return (
            cls((*folders, path.stem, *inner.parts[:-1]), inner.stem)
            if inner
            else cls(folders, path.stem)
        )

    @property
    def split(self) -> str | None:
        """The split that its folders name."""
        return _setting(self.folders)[0]

    @property
    def role(self) -> str | None:
        """What the word nearest to the file's end says that it is."""
        before, _, after = part_stem(self.stem)
        folders = (role_of(folder_words(name)) for name in reversed(self.folders))
        ending, leading = role_of(after), role_of(before[:1])
        # A mask keeps its photo's name, and a camera calls everything IMG.
        said = (ending != "photo" and ending, *folders, ending, leading != "photo" and leading)
        return next((role for role in said if role), None)


@lru_cache(maxsize=4096)
def _setting(folders: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """Return the split of some folders, and their words other than those for a role."""
    found = [SPLIT_WORDS.get(word, word) for name in folders for word in folder_words(name)]
    return split_of(folders), tuple(word for word in found if word not in ROLE_WORDS)


@lru_cache(maxsize=65536)
def distance(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    """Return how unlike two files' folders are; infinite if they name different splits."""
    (split, first), (other_split, second) = _setting(one), _setting(other)
    if split and other_split and split != other_split:
        return float("inf")
    ours, theirs = Counter(first), Counter(second)
    unshared = sum(((ours - theirs) + (theirs - ours)).values())
    # Between equals, the folder that is nearer in the tree.
    return unshared + 1 / (2 + shared_start([one, other]))


def match(files: Sequence[Place], owners: Sequence[Place]) -> list[list[int]]:
    """Return for each file the owners that fit it best: one, unless it is stray or ambiguous.

    Equal stems are tried first, then stems without words such as ``_mask``, without Label Studio's
    prefix, and without the ending that a whole folder shares. A folder in which nothing fits even
    so may wrap its owners' names in any words that its files share. The likest folder wins a tie.
    """
    found: list[list[int]] = [[] for _ in files]
    keyings: list[Callable[[Sequence[Place]], list[Hashable]]] = [
        _exact,
        _bare,
        _without_hash,
        _without_ending,
    ]
    exact = [False] * len(files)
    for keys in keyings:
        if all(exact):
            break
        by_key: defaultdict[Hashable, list[int]] = defaultdict(list)
        by_setting: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index, (key, owner) in enumerate(zip(keys(owners), owners, strict=True)):
            by_key[key].append(index)
            by_setting[key, _setting(owner.folders)].append(index)
        for index, (key, file) in enumerate(zip(keys(files), files, strict=True)):
            if exact[index]:
                continue
            # The look-up by setting spares a search among a thousand folders of 0001.jpg.
            alike = by_setting.get((key, _setting(file.folders)))
            near = _nearest(file, alike or by_key.get(key, []), owners)
            if near and (alike or not found[index]):
                found[index] = near
            exact[index] = bool(alike) or (bool(near) and keys is not _exact)
    fitting = {file.folders for file, near in zip(files, found, strict=True) if near}
    if lost := [index for index, file in enumerate(files) if file.folders not in fitting]:
        # Beside 17/image.jpg, whatever lies in that folder is of that photo.
        unnamed: dict[tuple[str, ...], list[int]] = {}
        for index, owner in enumerate(owners):
            if not part_stem(owner.stem)[1]:
                unnamed.setdefault(owner.folders, []).append(index)
        for index, near in zip(lost, _unwrap([files[i] for i in lost], owners), strict=True):
            found[index] = near or unnamed.get(files[index].folders, [])
    return found


def _unwrap(files: Sequence[Place], owners: Sequence[Place]) -> list[list[int]]:
    """Find each owner's whole name inside names such as ``unet_wall3_epoch50``."""
    by_key: defaultdict[Hashable, list[int]] = defaultdict(list)
    plain = [Place(owner.folders, MATLAB.sub("", owner.stem)) for owner in owners]
    for index, keys in enumerate(zip(_bare(plain), _without_ending(plain), strict=True)):
        for key in set(keys) - {()}:
            by_key[key].append(index)

    def readings(file: Place) -> dict[tuple[str, str], list[int]]:
        parts = GAP.split(MATLAB.sub("", file.stem))
        found = {}
        for start, stop in combinations(range(len(parts) + 1), 2):
            before, after = "_".join(parts[:start]), "_".join(parts[stop:])
            # A bare number beside a name makes it another image, or a tile.
            if (before and not LETTER.search(before)) or (after and not LETTER.match(after)):
                continue
            if fits := by_key.get(_identity("_".join(parts[start:stop]), ())):
                split = split_of([f"{before} {after}"])
                place = Place((*file.folders, split), "") if split else file
                found[before, after] = _nearest(place, fits, owners)
        return found

    options = [readings(file) for file in files]
    uses = Counter(wrap for found in options for wrap in found)
    least = max(min(2, len(files)), sum(map(bool, options)) / 4)
    best = (max(f, key=lambda w: (uses[w], -len("".join(w))), default=("", "")) for f in options)
    return [
        f[wrap] if f and uses[wrap] >= least else [] for f, wrap in zip(options, best, strict=True)
    ]


def _nearest(file: Place, candidates: list[int], owners: Sequence[Place]) -> list[int]:
    distances = [distance(file.folders, owners[index].folders) for index in candidates]
    least = min(distances, default=float("inf"))
    pairs = zip(candidates, distances, strict=True)
    return [index for index, far in pairs if far == least < float("inf")]


def _exact(places: Sequence[Place]) -> list[Hashable]:
    return [plain_stem(place.stem) for place in places]


def _bare(places: Sequence[Place]) -> list[Hashable]:
    return [_identity(place.stem, place.folders) for place in places]


def _identity(stem: str, folders: tuple[str, ...]) -> tuple[str, ...]:
    # In 17_json/label.png it is the folder that says which image it is.
    found = part_stem(CITYSCAPES.sub("", stem))[1] or [
        word for word in _setting(folders[-1:])[1] if word not in FILLERS
    ]
    return tuple(word.lstrip("0") for word in found)


def _without_hash(places: Sequence[Place]) -> list[Hashable]:
    """Drop the eight hex digits with which Label Studio starts an upload. A date has no letter."""
    found = [LABEL_STUDIO.match(place.stem) for place in places]
    hashed = any(each and not each[0][:8].isdecimal() for each in found)
    stems = (
        p.stem[each.end() :] if each and hashed else p.stem
        for p, each in zip(places, found, strict=True)
    )
    return [_identity(unquote(stem), p.folders) for p, stem in zip(places, stems, strict=True)]


def _without_ending(places: Sequence[Place]) -> list[Hashable]:
    reversed_stems: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for place in places:
        reversed_stems[place.folders].append(place.stem[::-1])
    endings = {}
    for folders, stems in reversed_stems.items():
        shared = stems[0][: shared_start(stems)][::-1] if len(set(stems)) > 1 else ""
        endings[folders] = next(iter(ENDING.findall(shared)), "")
    return [_identity(p.stem.removesuffix(endings[p.folders]), p.folders) for p in places]
