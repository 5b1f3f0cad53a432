"""What the words in a file's path say about it."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

from crackbench.discovery.classes import fold
from crackbench.io.files import MASK_SUFFIXES, absolute

SPLITS = ("train", "val", "test")


def _each(meaning: str, words: str) -> dict[str, str]:
    return dict.fromkeys(words.split(), meaning)


SPLIT_WORDS = (
    _each("train", "train training trainval 训练 训练集")
    | _each("val", "val valid validation validate dev 验证 验证集")
    | _each("test", "test testing 测试 测试集")
)
EVALUATION = frozenset({"eval", "evaluation", "holdout"})
ROLE_WORDS = (
    _each("photo", "image images img imgs im photo photos picture pictures pic pics rgb raw")
    | _each("photo", "input inputs original originals orig jpegimages 图片 图像 原图")
    | _each("label", "label labels lab labs lbl gt gts groundtruth ground truth true target")
    | _each("label", "targets ann anns anno annot annotation annotations 标签 标注")
    # A mask may be a label or a prediction.
    | _each("mask", "mask masks msk seg segs segmentation segmentations bw bin binary 掩码")
    | _each("mask", "segmentationclass segmentationclasspng")
    | _each("prediction", "pre pred preds predict predicted prediction predictions prob probs")
    | _each("prediction", "probability score scores logits out output outputs result results")
    | _each("prediction", "fused 预测")
    # Made from the labels, and so never a rival to them.
    | _each("derived", "vis viz visual visualization visualisation overlay overlays preview")
    | _each("derived", "thumb thumbs thumbnails centerline centerlines centreline centrelines")
    | _each("derived", "skeleton skeletons edge edges boundaries segmentationobject")
    | _each("derived", "segmentationobjectpng segmentationclassvisualization")
    | _each("derived", "segmentationobjectvisualization segmentationclassnpy")
)
SECONDARY = ("derived", "prediction")
"""The roles of files that give way to a true label or photo of the same name."""
FILLERS = frozenset({"crop", "cropped", "crops", "data", "dir", "json", "list", "png", "set"})
KNOWN_WORDS = SPLIT_WORDS.keys() | ROLE_WORDS.keys() | FILLERS
_WORD = re.compile(r"\d+|[^\W\d_]+")
_INNER_SUFFIX = re.compile(f"({'|'.join(re.escape(suffix) for suffix in MASK_SUFFIXES)})+$")


def words(text: str) -> list[str]:
    """Return the runs of letters and of digits in a name, folded."""
    return _WORD.findall(fold(text))


@lru_cache(maxsize=4096)
def folder_words(name: str) -> tuple[str, ...]:
    """Return the words of a folder's name, parting known ones that are run together."""
    parted: list[str] = []
    for word in words(name):
        cuts = (
            at
            for at in range(2, len(word))
            if word[:at] in KNOWN_WORDS and word[at:] in KNOWN_WORDS
        )
        cut = 0 if word in KNOWN_WORDS else next(cuts, 0)
        parted += [word[:cut], word[cut:]] if cut else [word]
    # nnU-Net's imagesTr and labelsTs.
    if match := re.fullmatch("(images|labels)t([rs])", fold(name)):
        return match[1], "train" if match[2] == "r" else "test"
    return tuple(parted)


def split_of(folders: Iterable[str]) -> str | None:
    """Return the split that the innermost of some folder names speaks of, if any does."""
    for name in reversed(list(folders)):
        named = {SPLIT_WORDS[word] for word in folder_words(name) if word in SPLIT_WORDS}
        if named:
            return "train" if named == {"train", "val"} else min(named) if len(named) == 1 else None
    return None


def evaluation_split(names: Iterable[str], others: Collection[str | None]) -> str | None:
    """Return the split that ``eval`` means beside training: test, unless the set has one."""
    if "train" in others and any(EVALUATION.intersection(folder_words(name)) for name in names):
        return "val" if "test" in others else "test"
    return None


def names_a_site(folder: str) -> bool:
    """Return whether a name is that of a numbered experiment, as ``beam test 1`` is."""
    found = re.search(r"([^\W\d_]+)[-_ ]*test[-_ #]*\d", fold(folder))
    return bool(found and found[1] not in KNOWN_WORDS)


def is_structural(folder: str) -> bool:
    """Return whether a folder's name only says what it holds, as ``train_img`` does."""
    found = folder_words(folder)
    telling = any(word in SPLIT_WORDS or word in ROLE_WORDS for word in found)
    return telling and all(word in KNOWN_WORDS or re.fullmatch(r"20\d\d", word) for word in found)


def structural_folders(folder: Path) -> list[Path]:
    """Return the folders from a set's own down to this one, as ``masks`` and ``masks/test``."""
    whole = absolute(folder)
    return [*structural_folders(whole.parent), whole] if is_structural(whole.name) else []


def folder_split(folder: Path) -> str | None:
    """Return the split that a set's folder holds, as ``test_lab`` and ``masks/test`` do."""
    return split_of(part.name for part in structural_folders(folder))


def set_name(folder: Path) -> str:
    """Return the name of the set in a folder: ``deepcrack`` for ``deepcrack/test_lab`` too."""
    inner = structural_folders(folder)
    return (inner[0].parent.name if inner else "") or absolute(folder).name


def role_of(found: Iterable[str]) -> str | None:
    """Return what some words say that a file is. ``pred_mask`` is a prediction."""
    roles = {ROLE_WORDS.get(word) for word in found}
    order = ("derived", "prediction", "label", "mask", "photo")
    return next((role for role in order if role in roles), None)


def plain_stem(stem: str) -> str:
    """Return a stem folded, and without the suffix left in it by ``wall.jpg.png``."""
    return _INNER_SUFFIX.sub("", fold(stem))


def part_stem(stem: str) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """Part a stem into the role words before it, the words that identify it, and those after."""
    found = words(stem)
    start, stop = 0, len(found)
    while stop > 0 and (found[stop - 1] in ROLE_WORDS or f".{found[stop - 1]}" in MASK_SUFFIXES):
        stop -= 1
    while start < stop and found[start] in ROLE_WORDS:
        start += 1
    return tuple(found[:start]), tuple(found[start:stop]), tuple(found[stop:])
