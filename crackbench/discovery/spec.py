"""All that was decided about a set's files. What comes after discovery reads only this."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from crackbench.discovery.findings import Findings
from crackbench.io.files import any_path, read_yaml, reading
from crackbench.io.masks import Encoding, ScoreScale
from crackbench.io.rasters import Value

SPEC_FILE = "dataset-spec.yaml"
HEADER = (
    "# How crackbench reads this set. Edit it, or remove it to have the folder searched again.\n"
)


class PairSpec(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An image's files.

    Attributes:
        name: Its relative stem.
        photo: The photo, which scoring can do without.
        label: The mask or the annotation file. ``None`` means that the photo has no crack.
        image: Its name in an annotation file of many images.
        classes: The file that names the classes of a YOLO or Supervisely label.
        prediction: The file to score against the label. ``None`` means that nothing was found.
        predicted_image: Its name in a prediction file of many images.
        split: Without one it is trained on, or held out for a split that the set lacks.
        source: Shared by the tiles and variants of one photo.
    """

    name: str
    photo: Path | None
    label: Path | None
    image: str = ""
    classes: Path | None = None
    prediction: Path | None = None
    predicted_image: str = ""
    split: Literal["train", "val", "test"] | None = None
    source: str = ""


class DatasetSpec(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which files are a set's pairs, their splits, and what their values mean.

    Attributes:
        masks: Which values are crack in the labels that are masks.
        mask_classes: The value of each class, where a file beside the masks names them.
        crack_classes: Which classes are crack in the labels that are shapes, or one mask a class.
        rectangles: Whether shapes that are upright rectangles are boxes, or a crack's outlines.
        predictions: What the values of predictions mean.
        predicted_classes: Which classes are crack in predictions that are shapes.
        white: The level that is white in photos of over 8 bits.
        made_splits: The splits that crackbench made, which are not the set's own.
        pairs: A saved spec without them leaves them to be found.
    """

    format: Literal[1] = 1
    masks: Encoding | None = None
    mask_classes: dict[str, Value] = {}
    crack_classes: tuple[str, ...] | None = None
    rectangles: Literal["boxes", "outlines"] = "boxes"
    predictions: Encoding | ScoreScale | None = None
    predicted_classes: tuple[str, ...] | None = None
    white: Annotated[int, msgspec.Meta(gt=0)] | None = None
    made_splits: tuple[Literal["val", "test"], ...] = ()
    pairs: tuple[PairSpec, ...] = ()

    def has_own(self, split: str) -> bool:
        """Return whether the set came with a split."""
        return split not in self.made_splits and any(pair.split == split for pair in self.pairs)

    def only(self, split: str) -> "DatasetSpec":
        """Return the spec of one split."""
        return msgspec.structs.replace(self, pairs=tuple(p for p in self.pairs if p.split == split))

    def with_found(self, found: "DatasetSpec") -> "DatasetSpec":
        """Return a spec that lists no pairs, completed by what was found in its folder."""
        return msgspec.structs.replace(
            self,
            mask_classes=found.mask_classes | self.mask_classes,
            crack_classes=self.crack_classes or found.crack_classes,
            pairs=found.pairs,
        )

    def to_json(self, root: Path) -> dict[str, object]:
        """Return it as plain values, with paths from the set's folder."""
        plain: dict[str, object] = msgspec.to_builtins(
            self, enc_hook=lambda path: Path(os.path.relpath(path, root)).as_posix()
        )
        return plain

    def to_yaml(self, root: Path) -> str:
        """Return it as it is saved, with one pair a line."""
        import yaml

        style = dict(default_flow_style=None, sort_keys=False, allow_unicode=True, width=10**6)
        return HEADER + str(yaml.safe_dump(self.to_json(root), **style))  # type: ignore[call-overload]


def saved_spec(folder: Path, findings: Findings) -> DatasetSpec:
    """Return the spec that is saved in a folder, or else one that decides nothing."""
    if not (path := folder / SPEC_FILE).is_file():
        return DatasetSpec()
    findings.note(f"read as {path} says")

    def locate(_: type, text: str) -> Path:
        return Path(text) if Path(text).is_absolute() else folder.joinpath(*any_path(text).parts)

    with reading(path, "a dataset spec"):
        spec = msgspec.convert(read_yaml(path) or {}, DatasetSpec, dec_hook=locate)
        if not all(pair.photo for pair in spec.pairs):
            raise ValueError("each pair must have its photo")
        if len({pair.photo for pair in spec.pairs}) < len(spec.pairs):
            raise ValueError("a photo is listed twice")
        for pair in spec.pairs:  # outputs are stored under these names
            if not (name := any_path(pair.name)).parts or name.anchor or ".." in name.parts:
                raise ValueError(f"the name {pair.name!r} is not a relative path such as north/1")
        return spec
