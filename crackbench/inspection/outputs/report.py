"""The client's report. report.html holds all its wording, and report.typ lays that out on A4."""

import io
import math
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial

from PIL import Image

from crackbench.inspection.outputs import pictures, words
from crackbench.inspection.outputs.colours import COLOURS
from crackbench.inspection.outputs.rendering import render, typeset
from crackbench.inspection.records import Photo, Survey
from crackbench.io.files import count

MAX_SHEETS = 250


def report_files(
    survey: Survey, figures: Callable[[Photo], Mapping[str, bytes]], logo: bytes | None
) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Yield both forms of the report. Only the most severe photos have a sheet."""
    severe = {photo.id for photo in sorted(survey.surfaces, key=_severity)[-MAX_SHEETS:]}
    shown = [photo for photo in survey.surfaces if photo.id in severe]
    drawn = lru_cache(2)(lambda place: figures(shown[place]))
    places, sources = {photo.id: place for place, photo in enumerate(shown)}, dict[str, bytes]()

    def image(photo: Photo | None, kind: str) -> bytes | None:
        return drawn(places[photo.id]).get(kind) if photo else logo

    def for_typst(photo: Photo | None, kind: str) -> str:
        sources[name := f"{len(sources)}.svg"] = _in_svg(image(photo, kind) or b"")
        return name

    tools = dict(words=words, pictures=pictures, colours=COLOURS, count=count)
    tools |= dict(worst_of=_worst_of, for_client=_for_client, has_image=image)
    page = partial(render, "report.html", survey=survey, shown=shown, has_logo=bool(logo), **tools)
    yield "report.html", page(source=lambda *which: image_address(image(*which) or b""))
    sources["report.xml"] = b"".join(page(source=for_typst))
    yield "report.pdf", [typeset("report.typ", sources)]


def _severity(photo: Photo) -> tuple[float, ...]:
    """Return a key that sorts by a photo's verdict, and then by its worst crack."""
    _, verdict, width = worst.severity if (worst := photo.worst()) else (0, -math.inf, 0)
    return photo.verdict.severity, verdict, photo.unit == "mm", width


def _worst_of(photos: Iterable[Photo]) -> Photo | None:
    """Return the photo with the worst certain crack."""
    return max(filter(Photo.worst, photos), key=lambda photo: _severity(photo)[1:], default=None)


def _for_client(sentences: str) -> str:
    """Return the sentences that name no option of the command."""
    return " ".join(each for each in re.split(r"(?<=\.) ", sentences) if " --" not in each)


def image_address(image: bytes) -> str:
    """Return a PNG or a JPEG as a data address."""
    kind = "png" if image.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{b64encode(image).decode()}"


def _in_svg(image: bytes) -> bytes:
    """Wrap a picture for Typst, which takes only text from memory and then does not decode it."""
    size = 'width="{}" height="{}"'.format(*Image.open(io.BytesIO(image)).size)
    inner = f'<image {size} href="{image_address(image)}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{inner}</svg>'.encode()
