"""A line on each photo of a survey, for the review page's list."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from msgspec import Struct

from crackbench.errors import CrackbenchError
from crackbench.inspection.inputs import Verdict
from crackbench.inspection.inventory import Inventory
from crackbench.inspection.outputs.survey_folder import REVIEW, SurveyFolder
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.inspection.quantities import WidthClasses
from crackbench.io.ledger import file_digest
from crackbench.io.records import read_record, write_json


class Summary(Struct, frozen=True, array_like=True):
    """A photo in brief. ``width`` is its worst crack's, and ``lengths`` go by width class."""

    name: str
    sha256: str
    verdict: Verdict
    unit: str
    width: float | None
    doubtful: int
    reviewed: bool
    lengths: tuple[float, ...]

    @classmethod
    def of(cls, photo: PhotoSurvey) -> "Summary":
        """Sum a photo up."""
        worst = photo.worst()
        return cls(
            name=photo.name,
            sha256=photo.sha256,
            verdict=photo.verdict,
            unit=photo.unit,
            width=photo.standing(worst)[-1] if worst else None,
            doubtful=sum(each.crack.doubtful and not each.crack.speck for each in photo.findings),
            reviewed=photo.corrections.reviewed,
            lengths=tuple(each["length"] for each in photo.totals["length_by_width"]),
        )

    @property
    def urgency(self) -> tuple[int, bool, bool, float]:
        """A key that sorts the gravest last, and among equals the doubtful and then the widest."""
        return self.verdict.gravity, self.doubtful > 0, self.unit == "mm", self.width or 0


class SurveyIndex(Struct, frozen=True):
    """All of them, with the digests of the edits and of the tables that they follow from."""

    crackbench: str
    photos: list[Summary]
    unmeasured: dict[str, str]
    width_classes: WidthClasses
    edits: str
    tables: list[str]

    @property
    def digests(self) -> dict[str, str]:
        """Each photo's, by its name."""
        return {photo.name: photo.sha256 for photo in self.photos}


def write_index(folder: SurveyFolder, inventory: Inventory, edits: str) -> None:
    """Keep the index of a finished run, given the digest of the edits that it applied."""
    index = SurveyIndex(
        crackbench=version("crackbench"),
        photos=[Summary.of(photo) for photo in inventory.photos],
        unmeasured=inventory.reasons,
        width_classes=inventory.width_classes,
        edits=edits,
        tables=_tables(folder),
    )
    write_json(folder.index, index)


def read_index(folder: SurveyFolder) -> SurveyIndex | None:
    """Return a survey's index, unless the survey needs measuring first."""
    with suppress(CrackbenchError):
        index = read_record(folder.index, SurveyIndex, folder.root)
        if (index.crackbench, index.tables) == (version("crackbench"), _tables(folder)):
            return index
    return None


def _tables(folder: SurveyFolder) -> list[str]:
    options, own = folder.options(), folder.root / REVIEW
    named: Sequence[str | None] = options.table, options.limit_table, options.review
    paths = [*map(Path, filter(None, named)), own.with_suffix(".xlsx")]
    paths += [own] * folder.ledger.is_taken(own)
    return [file_digest(path) for path in paths if path.is_file()]
