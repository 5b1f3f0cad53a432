"""A photo's cracks as SVG and as DXF, in mm where it has a scale."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import wrap
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL.ImageColor import getrgb

from crackbench.arrays import Floats
from crackbench.inspection.calibration import Scale, frame
from crackbench.inspection.outputs import words
from crackbench.inspection.outputs.colours import COLOURS, class_colours
from crackbench.inspection.outputs.outlines import growth_lines
from crackbench.inspection.outputs.rendering import render
from crackbench.inspection.records import Crack, Photo
from crackbench.io.files import printable

APPLICATION = "CRACKBENCH"
TEXT_SHARE = 1 / 70  # of the drawing's longer side
LETTER = 0.8  # its width, in text heights


class Stretch(NamedTuple):
    """A part of a branch that lies in one width class. ``is_gap`` if no crack shows there."""

    crack: Crack
    role: str
    layer: str
    is_gap: bool
    points: Floats
    widths: Floats


class Drawing:
    """What both formats show, on the surface and with y downwards."""

    def __init__(self, photo: Photo) -> None:
        self.photo, scale, classes = photo, photo.scale, photo.width_classes
        self.scale = Scale(scale.homography, scale.source) if scale else Scale.none()
        self.outline = self.scale.apply(frame(photo.size))
        self.corner, self.sides = self.outline.min(axis=0), np.ptp(self.outline, axis=0)
        self.text = float(TEXT_SHARE * self.sides.max())
        names = [f"WIDTH_{label.upper().replace(' ', '_')}" for label in classes.labels]
        self.layers = dict(zip(names, class_colours(classes), strict=True))

    def stretches(self) -> Iterator[Stretch]:
        """Yield the branches, cut midway between points, so the layers add up to the quantities."""
        layers, width_classes = list(self.layers), self.photo.width_classes
        for crack, branch in ((c, branch) for c in self.photo.cracks for branch in c.branches):
            classes, gaps = width_classes.index_of(branch.widths), branch.followed_by("direction")
            points, widths = self.scale.apply(branch.centreline), branch.widths
            borders = np.vstack([points[0], (points[:-1] + points[1:]) / 2, points[-1]])
            changes = np.flatnonzero(np.diff(2 * classes + gaps, prepend=-1, append=-1))
            for start, stop in pairwise(changes.tolist()):
                inner = slice(max(start, 1), min(stop, len(points) - 1))
                yield Stretch(
                    crack=crack,
                    role="main line" if branch.main else "branch",
                    layer=layers[classes[start]],
                    is_gap=bool(gaps[start]),
                    points=np.vstack([borders[start], points[inner], borders[stop]]),
                    widths=np.hstack([widths[start], widths[inner], widths[stop - 1]]),
                )

    def growth(self) -> dict[str, tuple[str, list[Floats]]]:
        """Return the colour and the lines of what is new, wider or gone, if it was compared."""
        found = growth_lines(self.photo).items()
        return {name: (colour, list(map(self.scale.apply, own))) for name, (colour, own) in found}

    def label(self, crack: Crack) -> tuple[str, Floats]:
        """Return a crack's width in words, and a place in the frame beside where it is judged."""
        width, at = words.widths(crack, self.photo.unit)[0], crack.judged_at
        place = self.scale.apply(np.array([[at.x, at.y]]))[0] + (self.text / 2, 0)
        room = self.sides - (len(f"{crack.id}: {width}") * LETTER * self.text, 0)
        return width, self.corner + np.clip(place - self.corner, (0, self.text), room)


def svg(photo: Photo) -> bytes:
    """Return a drawing at true size: lines grouped by width class, and labels by verdict."""
    return b"".join(render("drawing.svg", drawing=Drawing(photo), photo=photo, colours=COLOURS))


def dxf(photo: Photo) -> bytes:
    """Return a drawing with y upwards: lines on layers by width class, and labels by verdict."""
    from ezdxf.filemanagement import new
    from ezdxf.lldxf.const import LWPOLYLINE_PLINEGEN
    from ezdxf.units import MM

    drawing, file = Drawing(photo), new("R2010", units=MM if photo.unit == "mm" else 0)
    space, text, (width, height) = file.modelspace(), drawing.text, drawing.sides.tolist()
    file.appids.add(APPLICATION)
    file.linetypes.add("GAP", [text / 2, text / 4, -text / 4])
    # The default font, txt, has only Latin letters. Other fonts fill in for a TrueType one.
    file.styles.add("NOTES", font="arial.ttf").set_extended_font_data("Arial")
    for name, index in {"NUMBERS": 7, "FRAME": 8, "EXCLUDED": 9, "NOTES": 4}.items():
        file.layers.add(name, color=index)
    for name, colour in ({v.name: c for v, c in COLOURS.items()} | drawing.layers).items():
        file.layers.add(name).rgb = getrgb(colour)[:3]

    def placed(points: ArrayLike) -> Floats:
        from_corner: Floats = np.subtract(points, drawing.corner) - (0, height)
        return (from_corner * (1, -1)).round(5)

    def write(line: str, at: Floats, **style: object) -> None:
        space.add_text(line, dxfattribs={"insert": placed(at).tolist(), "height": text, **style})

    space.add_lwpolyline(placed(drawing.outline), close=True, dxfattribs={"layer": "FRAME"})
    for polygon in (drawing.scale.apply(np.array(each)) for each in photo.excluded):
        space.add_lwpolyline(placed(polygon), close=True, dxfattribs={"layer": "EXCLUDED"})
    for crack, role, layer, is_gap, points, widths in drawing.stretches():
        # Without the flag, each short segment would begin a dash anew.
        style = dict(layer=layer, flags=LWPOLYLINE_PLINEGEN)
        line = space.add_lwpolyline([], dxfattribs=style | {"linetype": "GAP"} if is_gap else style)
        # All at once: adding points one by one takes time that grows with their square.
        ends = np.column_stack([widths, np.append(widths[1:], 0), 0 * widths]).round(5)
        line.lwpoints.set(np.hstack([placed(points), ends]))
        about = [(1071, crack.number), (1000, crack.verdict.value), (1040, crack.judged_width)]
        line.set_xdata(APPLICATION, [*about, (1000, role), (1000, crack.id)])
    for name, (colour, lines) in drawing.growth().items():
        file.layers.add(name).rgb = getrgb(colour)[:3]
        for points in map(placed, lines):
            line = space.add_lwpolyline([], dxfattribs={"layer": name})
            line.lwpoints.set(np.hstack([points, np.zeros((len(points), 3))]))
    for crack in photo.cracks:
        label, at = drawing.label(crack)
        write(crack.id, at, layer="NUMBERS")
        write(label, np.add(at, (LETTER * text * (len(crack.id) + 1), 0)), layer=crack.verdict.name)
    notes = [(each.x, each.y, each.text) for each in photo.annotations]
    for x, y, note in notes + [(0, 0, "Reviewed")] * photo.reviewed:
        at = drawing.scale.apply(np.array([[x, y]]))[0]
        space.add_circle(placed(at).tolist(), text / 4, dxfattribs={"layer": "NOTES"})
        for row, part in enumerate(wrap(printable(note), 60), 1):
            plain = re.sub(r"%(?=[%<])|\^|\\(?=[UM]\+)", r"\g<0> ", part)  # these start a code
            below = np.add(at, (0, 1.2 * row * text))
            write(plain, below, layer="NOTES", style="NOTES", height=0.8 * text)
    file.set_modelspace_vport(1.1 * max(width, height), (width / 2, height / 2))
    file.write(stream := io.StringIO())
    return stream.getvalue().encode()
