"""A photo's cracks as SVG and as DXF, in mm where it has a scale."""

import colorsys
import io
import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import wrap
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.calibration import frame
from crackbench.inspection.finding import Finding
from crackbench.inspection.inputs import Verdict
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.inspection.quantities import WidthClasses
from crackbench.inspection.tracing import Source
from crackbench.io.files import printable

COLOURS = {
    Verdict.OVER: ("#c62828", 1),
    Verdict.TOO_CLOSE: ("#c77700", 30),
    Verdict.NOT_ASSESSABLE: ("#6a4c93", 6),
    Verdict.NO_LIMIT: ("#0072b2", 5),
    Verdict.NONE_FOUND: ("#565e6c", 8),
    Verdict.WITHIN: ("#00795a", 3),
}
"""For the web, and as AutoCAD's colour index."""

APPLICATION = "CRACKBENCH"
TEXT_SHARE = 1 / 70  # of the drawing's longer side
NOTE_STYLE = "NOTES"
NOTE_LETTERS = 60  # in a line
LETTER = 0.8  # its width, in text heights


class Stretch(NamedTuple):
    """A part of a branch that lies in one width class. ``is_gap`` if no crack shows there."""

    finding: Finding
    role: str
    width_class: int
    is_gap: bool
    points: Floats
    widths: Floats


def svg(photo: PhotoSurvey) -> bytes:
    """Return a drawing at true size: lines grouped by width class, and labels by verdict."""
    outline = photo.scale.apply(frame(photo.size))
    (left, top), (width, height) = outline.min(axis=0), np.ptp(outline, axis=0)
    text = TEXT_SHARE * max(width, height)
    root = ElementTree.Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=f"{width:.3f}{photo.unit}",
        height=f"{height:.3f}{photo.unit}",
        viewBox=f"{left:.3f} {top:.3f} {width:.3f} {height:.3f}",
        attrib={"stroke-width": f"{text / 10:.4g}", "font-size": f"{text:.4g}"},
    )
    add = ElementTree.SubElement
    add(root, "title").text = printable(photo.name)
    add(root, "polygon", points=_listed(outline), fill="white", stroke="#999")
    classes = photo.width_classes
    groups = [
        add(root, "g", id=name.lower(), stroke="#" + bytes(colour).hex(), fill="none")
        for name, colour in _layers(classes).items()
    ]
    for group, label in zip(groups, classes.labels, strict=True):
        add(group, "title").text = label
    for each in _stretches(photo):
        about = {
            "data-crack": str(each.finding.crack.number),
            "data-line": each.role,
            "data-width": f"{each.widths.mean():.4g}",
        } | ({"stroke-dasharray": f"{text / 5:.4g}"} if each.is_gap else {})
        add(groups[each.width_class], "polyline", about, points=_listed(each.points))
    for verdict, (colour, _) in COLOURS.items():
        if findings := [each for each in photo.findings if each.verdict is verdict]:
            style = {"fill": colour, "font-family": "sans-serif"}
            group = add(root, "g", style, id=verdict.name.lower())
            for finding in findings:
                label = f"{finding.crack.number}: {_width_label(photo, finding)}"
                place = _label_place(photo, finding, outline, text, len(label))
                x, y = (f"{value:.3f}" for value in place)
                add(group, "text", id=f"crack-{finding.crack.number}", x=x, y=y).text = label
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def dxf(photo: PhotoSurvey) -> bytes:
    """Return a drawing with y upwards: lines on layers by width class, and labels by verdict."""
    import ezdxf.units
    from ezdxf.filemanagement import new
    from ezdxf.lldxf.const import LWPOLYLINE_PLINEGEN

    drawing = new("R2010", units=ezdxf.units.MM if photo.unit == "mm" else 0)
    drawing.appids.add(APPLICATION)
    # The default font, txt, has only Latin letters. Other fonts fill in for a TrueType one.
    drawing.styles.add(NOTE_STYLE, font="arial.ttf").set_extended_font_data("Arial")
    layers = {verdict.name: index for verdict, (_, index) in COLOURS.items()}
    for name, index in (layers | {"NUMBERS": 7, "FRAME": 8, "EXCLUDED": 9, "NOTES": 4}).items():
        drawing.layers.add(name, color=index)
    for name, colour in (classes := _layers(photo.width_classes)).items():
        drawing.layers.add(name).rgb = colour
    space, outline = drawing.modelspace(), photo.scale.apply(frame(photo.size))
    origin, text = (outline[:, 0].min(), outline[:, 1].max()), TEXT_SHARE * np.ptp(outline, 0).max()

    def placed(points: Floats) -> list[list[float]]:
        return list(np.round((points - origin) * (1, -1), 5).tolist())

    space.add_lwpolyline(placed(outline), close=True, dxfattribs={"layer": "FRAME"})
    drawing.linetypes.add("GAP", [text / 2, text / 4, -text / 4])
    for each in _stretches(photo):
        style = {"layer": list(classes)[each.width_class]}
        line = space.add_lwpolyline(
            [], dxfattribs=style | {"linetype": "GAP"} if each.is_gap else style
        )
        widths = each.widths.round(5)
        # All at once: adding points one by one takes time that grows with their square.
        line.lwpoints.set(
            np.column_stack([placed(each.points), widths, np.append(widths[1:], 0), 0 * widths])
        )
        line.dxf.flags |= LWPOLYLINE_PLINEGEN  # or each short segment would begin a dash anew
        crack, verdict = each.finding.crack, each.finding.verdict.value
        about = [
            (1071, crack.number),
            (1000, verdict),
            (1040, crack.judged.width),
            (1000, each.role),
        ]
        line.set_xdata(APPLICATION, about)
    for finding in photo.findings:
        number, label = str(finding.crack.number), _width_label(photo, finding)
        place = _label_place(photo, finding, outline, text, len(number + label) + 1)
        first, second = placed(place + np.array([(0, 0), (LETTER * text * (len(number) + 1), 0)]))
        space.add_text(number, height=text, dxfattribs={"layer": "NUMBERS", "insert": first})
        attributes = {"layer": finding.verdict.name, "insert": second}
        space.add_text(label, height=text, dxfattribs=attributes)
    for polygon in map(photo.scale.apply, photo.corrections.excluded):
        space.add_lwpolyline(placed(polygon), close=True, dxfattribs={"layer": "EXCLUDED"})
    for x, y, words in _annotations(photo):
        (at,) = placed(photo.scale.apply(np.array([[x, y]])))
        space.add_circle(at, text / 4, dxfattribs={"layer": "NOTES"})
        for row, part in enumerate(wrap(printable(words), NOTE_LETTERS), 1):
            # Each of these would start a code.
            plain = re.sub(r"%(?=[%<])|\^|\\(?=[UM]\+)", r"\g<0> ", part)
            below = at[0], at[1] - 1.2 * row * text
            attributes = {"layer": "NOTES", "style": NOTE_STYLE, "insert": below}
            space.add_text(plain, height=0.8 * text, dxfattribs=attributes)
    width, height = np.ptp(outline, axis=0).tolist()
    drawing.set_modelspace_vport(1.1 * max(width, height), (width / 2, height / 2))
    drawing.write(stream := io.StringIO())
    return stream.getvalue().encode()


def _annotations(photo: PhotoSurvey) -> Iterator[tuple[float, float, str]]:
    """Yield the engineer's readings and notes, each after its place in px."""
    for review in photo.reviews:
        words = [f"{review.reading} mm by gauge" * bool(review.reading), review.note]
        if review.place and any(words) and not (review.rejected or review.outdated):
            yield *review.place, "; ".join(filter(None, words))
    yield from photo.corrections.notes
    if photo.corrections.reviewed:
        yield 0, 0, "Reviewed"


def _layers(classes: WidthClasses) -> dict[str, tuple[int, int, int]]:
    """Return each class's name, such as ``WIDTH_0.2_TO_0.3_MM``, and its colour: blue to red."""
    layers = {}
    for label, hue in zip(classes.labels, np.linspace(0.62, 0, len(classes.labels)), strict=True):
        red, green, blue = map(round, colorsys.hsv_to_rgb(float(hue), 0.9, 200))
        layers[f"WIDTH_{label.upper().replace(' ', '_')}"] = red, green, blue
    return layers


def _stretches(photo: PhotoSurvey) -> Iterator[Stretch]:
    """Yield the branches, parted midway between points, so that layers add up to the quantities."""
    for finding in photo.findings:
        for branch in finding.crack.branches:
            classes = photo.width_classes.index_of(branch.widths)
            gaps, points = branch.sources == Source.DIRECTION, branch.surface
            borders = np.vstack([points[0], (points[:-1] + points[1:]) / 2, points[-1]])
            changes = np.flatnonzero(np.diff(2 * classes + gaps, prepend=-1, append=-1))
            for start, stop in pairwise(changes.tolist()):
                inner = slice(max(start, 1), min(stop, len(points) - 1))
                widths = branch.widths
                yield Stretch(
                    finding=finding,
                    role="main line" if branch.main else "branch",
                    width_class=int(classes[start]),
                    is_gap=bool(gaps[start]),
                    points=np.vstack([borders[start], points[inner], borders[stop]]),
                    widths=np.hstack([widths[start], widths[inner], widths[stop - 1]]),
                )


def _width_label(photo: PhotoSurvey, finding: Finding) -> str:
    judged = finding.crack.judged
    width = f"under {judged.high:.2f}" if finding.crack.too_thin else f"{judged.width:.2f}"
    return f"{width} {photo.unit}"


def _label_place(
    photo: PhotoSurvey, finding: Finding, outline: Floats, text: float, letters: int
) -> Floats:
    """Return a place beside the crack's widest point, and inside the drawing."""
    place = photo.scale.apply(np.array([[finding.crack.x, finding.crack.y]]))[0] + (text / 2, 0)
    low, high = (
        np.add(outline.min(0), (0, text)),
        np.subtract(outline.max(0), (letters * LETTER * text, 0)),
    )
    return np.asarray(np.minimum(np.maximum(place, low), high))


def _listed(points: Floats) -> str:
    return " ".join(f"{x:.3f},{y:.3f}" for x, y in points.tolist())
