"""``crackbench measure`` and ``crackbench marker``."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from crackbench.api.paths import Paths, paths
from crackbench.cluster import map_anywhere, may_use_cluster
from crackbench.discovery.contents import white_level
from crackbench.errors import CrackbenchError
from crackbench.io.files import count, name_list
from crackbench.io.ledger import file_digest
from crackbench.io.photos import find_photos
from crackbench.progress import log
from crackbench.survey import Inventory, PhotoSurvey, Surveyor
from crackbench.survey.inputs import (
    Facts,
    Finder,
    MaskFinder,
    ModelFinder,
    Review,
    ScaleSource,
    find_limit,
    read_limits,
    read_photo_table,
    read_reviews,
)
from crackbench.survey.outputs import PARTS, REVIEW, SUMMARIES, SurveyFolder, survey_outputs
from crackbench.survey.outputs import inventory_files as tables

MARGIN_PX = 1.0


@may_use_cluster
def measure(
    photos: Paths,
    *,
    model: str | Path | None = None,
    masks: bool = False,
    out: str | Path | None = None,
    mm_per_px: float | None = None,
    points: Sequence[float] | None = None,
    distance_m: float | None = None,
    marker_mm: float | None = None,
    table: str | Path | None = None,
    limits: str | float | None = None,
    limit_table: str | Path | None = None,
    margin_px: float = MARGIN_PX,
    review: str | Path | None = None,
    gps: bool = False,
    crack_value: str | int | None = None,
    runs: str | Path = "runs",
    overwrite: bool = False,
    cluster: str | None = None,
) -> Inventory:
    """Find and measure the cracks in some photos. One that cannot be read does not stop the others.

    >>> photo = measure("labels", masks=True, mm_per_px=0.05, limits=0.3).photos[0]
    >>> photo.unit, photo.limit_px
    ('mm', 6.0)

    Args:
        photos: Files and folders.
        model: An exported file, a run's folder or name, or a shipped model. By default Hairline.
        masks: Whether the files are masks already.
        out: The folder for the outputs. The same call again keeps what is done there.
        mm_per_px: The scale.
        points: Or x1, y1, x2 and y2 in px, and the distance between the two points in mm.
        distance_m: Or the distance from the lens to the surface.
        marker_mm: Or the side of the printed marker's black square.
        table: A spreadsheet that gives scale, structure, element and limit by photo.
        limits: A limit's name, or a width in mm.
        limit_table: A spreadsheet of more limits by name.
        margin_px: How far a measured width may be off.
        review: The engineer's decisions, beside those of ``review.csv`` in ``out``.
        gps: Whether the outputs give each photo's position.
        crack_value: The crack's value, where masks hold several.
        runs: The folder of runs.
        overwrite: Whether to replace outputs that were edited, and other photos' results.
        cluster: The address of a Dask scheduler, whose workers share the photos.
    """
    if masks and model is not None:
        raise CrackbenchError(
            "With --masks there is nothing for a --model to find. Give one of them."
        )
    if not 0 <= margin_px <= 100:
        raise CrackbenchError(f"--margin-px is {margin_px:g}. Give one from 0 to 100.")
    own_limits = read_limits(Path(limit_table)) if limit_table else {}
    source = ScaleSource.of(mm_per_px, points, distance_m, marker_mm)
    usual = Facts(source, None if limits is None else find_limit(limits, own_limits))
    folder = None if out is None else SurveyFolder(Path(out))
    found = _find(paths(photos))
    facts = dict.fromkeys(found, usual)
    if table:
        facts = read_photo_table(Path(table), found, usual, own_limits)
    named = Path(review) if review else None
    review_files = folder.reviews(named) if folder else paths(named)
    reviews = read_reviews(review_files, found)
    sheets = paths([each for each in (table, limit_table) if each])
    inputs = {path.resolve() for path in (*found.values(), *sheets, *review_files)}
    if folder:
        kinds = [kind for kind in PARTS if kind != "mask" or not masks]
        _check_folder(folder, found, kinds, inputs, overwrite=overwrite)
    finder: Finder
    if masks:
        finder = MaskFinder(found, crack_value)
    else:
        finder = replace(_model_finder(model, runs), white=white_level(found.values()))
    surveyor = Surveyor(finder, folder, margin_px, gps)

    def survey(photo: tuple[str, Path, Facts, Sequence[Review]]) -> PhotoSurvey | str:
        try:
            return surveyor.survey(*photo)
        except CrackbenchError as error:
            log.warning(error)
            return str(error)

    with folder.locked() if folder else nullcontext():
        each = [(name, path, facts[name], reviews.get(name, ())) for name, path in found.items()]
        results = dict(zip(found, map_anywhere(survey, each, "Measuring"), strict=True))
        about = {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "crackbench": version("crackbench"),
            "model": finder.about,
            "settings": {"margin_px": margin_px},
        }
        inventory = Inventory(
            [each for each in results.values() if isinstance(each, PhotoSurvey)],
            {name: each for name, each in results.items() if isinstance(each, str)},
            facts,
            about,
        )
        if folder:
            _write(folder, inventory, inputs, gps=gps)
            if named:
                folder.keep_review(named)
    return inventory


def marker(out: str | Path, *, side_mm: float = 100) -> Path:
    """Write a sheet with the marker that ``measure`` finds, to be printed at its true size.

    >>> marker("marker.pdf", side_mm=50).name
    'marker.pdf'

    Args:
        out: A new PDF file.
        side_mm: The side of its black square.
    """
    from crackbench.report.survey import write_marker_sheet

    write_marker_sheet(Path(out), side_mm)
    return Path(out)


def _find(given: Sequence[Path]) -> dict[str, Path]:
    """Return the photos, less the pictures and masks of any survey that lies among them."""
    if not given:
        raise CrackbenchError("Name some photos, or a folder of them.")
    found = find_photos(given)
    homes = {home for path in found.values() for home in path.parents}
    below = (home for home in homes if any(path in (home, *home.parents) for path in given))
    outputs = {output for home in below for output in survey_outputs(home)}
    if not (photos := {name: path for name, path in found.items() if path not in outputs}):
        raise CrackbenchError(f"{name_list(given)} holds a survey's outputs only. Name the photos.")
    return photos


def _model_finder(model: str | Path | None, runs: str | Path) -> ModelFinder:
    from crackbench.api.stored_model import find_model

    stored = find_model(model, runs)
    return ModelFinder(stored.network, stored.tiling, stored.post_processing, stored.describe())


def _check_folder(
    folder: SurveyFolder,
    photos: Mapping[str, Path],
    kinds: Sequence[str],
    inputs: Collection[Path],
    *,
    overwrite: bool,
) -> None:
    """Refuse, before any work, whatever would cost the user a file or a result."""
    if folder.root.exists() and not folder.root.is_dir():
        raise CrackbenchError(f"{folder.root} is a file. Give --out a folder.")
    outputs = [folder.root / name for name in SUMMARIES]
    outputs += [folder.part(kind, name) for name in photos for kind in kinds]
    if clash := [path for path in outputs if path.resolve() in inputs]:
        raise CrackbenchError(f"The outputs would replace {name_list(clash)}. Give another --out.")
    if overwrite:
        return
    mend = "Give another --out, or add --overwrite."
    if taken := [path for path in outputs if folder.ledger.is_taken(path)]:
        if any(path.suffix == ".png" for path in taken):
            mend += " To measure masks that you have corrected, give them with --masks."
        raise CrackbenchError(
            f"The outputs would replace {name_list(taken)}, which crackbench did not write or "
            f"which has been edited since. {mend}"
        )
    earlier = folder.names()
    if gone := [name for name in earlier if name not in photos]:
        raise CrackbenchError(
            f"{folder.root} holds the results of {count(len(gone), 'other photo')}, which would be "
            f"dropped: {name_list(gone)}. Name them too. Or: {mend}"
        )
    for name in earlier:
        if folder.recall(name).sha256 not in (None, file_digest(photos[name])):
            raise CrackbenchError(
                f"{folder.root} holds the result of another photo named {name} than "
                f"{photos[name]}. {mend}"
            )


def _write(
    folder: SurveyFolder, inventory: Inventory, inputs: Collection[Path], *, gps: bool
) -> None:
    from crackbench.report.survey import survey_page

    wanted = {*(photo.name for photo in inventory.photos), *inventory.failures}
    for name in set(folder.names()) - wanted:
        folder.forget(name, inputs)
    contents = (
        tables.inventory_json(inventory),
        [tables.cracks_csv(inventory)],
        [tables.photos_csv(inventory, gps)],
        [survey_page(inventory).encode("utf-8", "replace")],
    )
    for name, chunks in zip(SUMMARIES, contents, strict=True):
        folder.ledger.put(folder.root / name, chunks)
    if not folder.ledger.is_taken(folder.root / REVIEW):
        folder.ledger.put(folder.root / REVIEW, [tables.review_csv(inventory)])
