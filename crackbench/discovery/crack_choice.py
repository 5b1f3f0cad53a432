"""Which value or class of a set's labels is the crack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from crackbench.discovery.classes import EVERY_CLASS, asked_for, choose_classes, fold, garbled
from crackbench.discovery.encoding import WHITES, Masks, label_encoding, value_totals
from crackbench.discovery.findings import Findings
from crackbench.discovery.label_files import LabelFiles, is_raster
from crackbench.discovery.spec import SPEC_FILE, DatasetSpec
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import Drawing
from crackbench.io.files import name_list


@dataclass(frozen=True)
class Discovery:
    """What the steps of one set's discovery share.

    Attributes:
        findings: Takes the decisions and the warnings.
        crack_value: The user's choice among several classes.
        strict: Whether that choice must fit. It need not when it may be meant for another set.
        files: What has been decoded.
    """

    findings: Findings
    crack_value: str | int | None = None
    strict: bool = True
    files: LabelFiles = field(default_factory=LabelFiles)

    @property
    def asked(self) -> str | None:
        """``crack_value`` as the command line gives it. In Python it may be 255 or a colour."""
        return None if self.crack_value is None else str(self.crack_value)

    def with_crack(self, spec: DatasetSpec) -> DatasetSpec:
        """Return a spec that says what is crack. One that does already yields only to the user."""
        masks = self.files.all_stats(pair.label for pair in spec.pairs)
        drawings = [self.files.drawing(p) for p in spec.pairs if p.label and not is_raster(p.label)]
        decided = spec.masks if masks else spec.crack_classes is not None
        if decided and not (self.strict and self.asked):
            _check_occurs(spec, masks, drawings)
            _check_one_white(spec, masks)
            return spec
        named = asked_for(self.asked or "", spec.crack_classes or ())  # the masks of one class
        strict = self.strict and not (masks and (drawings or named))
        if drawings:
            spec = replace(spec, crack_classes=crack_classes(drawings, self.asked, strict=strict))
        if masks:
            encoding = label_encoding(masks, self.asked, spec.mask_classes, strict=strict)
            spec = replace(spec, masks=encoding)
        return spec


def _check_occurs(spec: DatasetSpec, masks: Masks, drawings: Sequence[Drawing]) -> None:
    """Refuse a spec under which every mark of every label would be background."""
    held = {*value_totals(masks), *(shape.name for each in drawings for shape in each.shapes)}
    crack = {*(spec.masks.crack if spec.masks else ()), *(spec.crack_classes or ())}
    if len(held) > bool(masks) and not (held & crack or (spec.masks and spec.masks.band)):
        raise CrackbenchError(
            f"No label holds {name_list(crack) or 'anything'} that {SPEC_FILE} calls crack. "
            f"{spec.pairs[0].label} and the rest hold {name_list(sorted(map(str, held)), 12)}. "
            "Correct the spec, or remove it."
        )


def _check_one_white(spec: DatasetSpec, masks: Masks) -> None:
    """Refuse masks that a spec would read as empty because their white is another number."""
    if not spec.masks or not (spec.masks.band or WHITES.intersection(spec.masks.crack)):
        return
    crisp = {path: m for path, m in masks.items() if not (m.blended or m.palette.lossy)}
    empty = {path for path, mask in crisp.items() if not spec.masks.decode(mask.palette).any()}
    # A value that has a name, or shares a mask with the crack, is a class of its own.
    classes = {value for path in crisp.keys() - empty for value in crisp[path].values()}
    for white in WHITES - classes - set(spec.mask_classes.values()):
        if lost := sorted(path for path in empty if crisp[path].values().keys() == {0, white}):
            raise CrackbenchError(
                f"{name_list(lost)} hold 0 and {white}, and would be read as empty, since "
                f"{SPEC_FILE} does not call {white} crack.\nSave them like the other masks, or "
                f"remove the spec. If {white} is another class, name it in the spec's mask_classes."
            )


def crack_classes(
    drawings: Sequence[Drawing], asked: str | None, *, strict: bool
) -> tuple[str, ...]:
    """Return the classes of a set's shapes that are crack."""
    shapes = [shape for drawing in drawings for shape in drawing.shapes]
    uses = Counter(shape.name for shape in shapes if fold(shape.name).strip("_") != "background")
    lists = {id(drawing.classes): drawing.classes for drawing in drawings}.values()
    names = {number: name for each in lists for number, name in each.items()}
    names |= {name: name for name in (*names.values(), *uses)}
    rarest = min(uses, key=uses.__getitem__, default=None)
    users = (drawing for drawing in drawings if any(s.name == rarest for s in drawing.shapes))
    where = f"{next(users, drawings[0]).path} and the files beside it"
    crack = choose_classes(where, {name: name for name in uses}, names, asked, strict=strict)
    if not crack and len({fold(name) for name in uses}) > 1:
        listed = name_list((f"{name} ({times})" for name, times in uses.most_common()), 12)
        raise CrackbenchError(
            f"{where} hold several classes, {listed}, and none is called a crack.\n"
            f'Name it, as in --crack-value "{uses.most_common(1)[0][0]}". '
            f"Join several with +, or give {EVERY_CLASS}.{garbled(uses)}"
        )
    return tuple(sorted(crack or uses))
