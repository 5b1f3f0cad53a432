"""Each model's worst images on a board, as far as the page has room for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from crackbench.arrays import Mask
from crackbench.metrics import Metric
from crackbench.ranking import Row
from crackbench.report.overlays import find_photo
from crackbench.report.score import number
from crackbench.report.viewer import Gallery, Shown, overlay, photo_uri
from crackbench.scoring import badness

MOST_IMAGES = 12  # of each model


@dataclass
class Allowance:
    """The bytes that a board's pictures may still take."""

    left: float

    def take(self, *pictures: str) -> bool:
        """Return whether these fit, and if they do, count them."""
        size = sum(map(len, pictures))
        if fits := size <= self.left:
            self.left -= size
        return fits


def worst_first(values: Sequence[float | None], by: Metric) -> list[int]:
    """Return the places of some images' values. Those without one come last."""
    return sorted(range(len(values)), key=lambda i: (values[i] is None, -badness(by, values[i])))


def board_photo(rows: Sequence[Row], place: int, label: Mask) -> Image.Image | None:
    """Return an image's photo, from any run that knows where it is."""
    return find_photo((e.images[place].photo for row in rows for e in row.entries), label.shape)


def gallery(rows: Sequence[Row], leading: int, by: Metric, allowance: Allowance) -> Gallery:
    """Return the worst images of each row's first seed.

    Every row's worst image comes before any row's second worst. What room is left then goes, in
    that order, to the photos at full size and to the ``leading`` rows on the others' images.
    """
    entries = [row.entries[0] for row in rows]
    columns = [entry.column(by.name) for entry in entries]
    shown: dict[int, Shown] = {}

    def read_label(place: int) -> Mask:
        return entries[0].labels.read(entries[0].images[place].label)

    def add(place: int, model: int) -> bool:
        if (image := shown.get(place)) and model in image.overlays:
            return True
        entry, label = entries[model], read_label(place)
        pictures = [overlay(entry.evaluation.read_prediction(entry.images[place]), label)]
        if not image:
            image = Shown.of(entry.images[place].name, label, board_photo(rows, place, label))
            pictures += filter(None, (image.label, image.photo))
        if fits := allowance.take(*(uri for each in pictures for uri in each.addresses)):
            shown[place], image.overlays[model] = image, pictures[0]
            score = columns[model][place]
            image.scores[model] = number(score, by.unit) + by.unit * (score is not None)
        return fits

    def enlarge(place: int, image: Shown) -> bool:
        if image.photo and (photo := board_photo(rows, place, read_label(place))):
            if not allowance.take(uri := photo_uri(photo)):
                return False
            image.photo.full = uri
        return True

    orders = [worst_first(column, by)[:MOST_IMAGES] for column in columns]
    worst: list[list[int]] = [[] for _ in rows]
    for model, place in (each for turn in zip(*orders, strict=True) for each in enumerate(turn)):
        if not add(place, model):
            break
        worst[model].append(list(shown).index(place))
    has_room = True
    for place, image in shown.items():
        if has_room and image.has_larger_photo:
            has_room = enlarge(place, image)
        if not all(add(place, model) for model in range(leading)):
            break
    return Gallery([row.label for row in rows], worst, list(shown.values()))
