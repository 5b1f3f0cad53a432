"""``crackbench measure`` and ``crackbench marker``."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from msgspec import structs

from crackbench.api.given_masks import GivenMasks, pair_masks
from crackbench.api.models import locate_model, open_model
from crackbench.api.paths import Paths, paths
from crackbench.cluster import may_use_cluster
from crackbench.discovery.contents import white_level
from crackbench.errors import CrackbenchError
from crackbench.inference import SHIPPED, WITHDRAWN, LoadedModel
from crackbench.inspection import (
    Inventory,
    Plan,
    SurveyFolder,
    Surveying,
    Surveyor,
    is_survey,
    read_state,
)
from crackbench.inspection.inputs import FINDERS, HIDDEN, MaskFinder, Options, flag
from crackbench.inspection.width_classes import parse_width_classes
from crackbench.io.files import printable
from crackbench.io.orthophotos import is_decoded_whole
from crackbench.progress import log
from crackbench.runs import RunStore


@may_use_cluster
def measure(
    photos: Paths = None,
    *,
    model: str | Path | None = None,
    masks: bool = False,
    masks_from: str | Path | None = None,
    out: str | Path | None = None,
    mm_per_px: float | None = None,
    points: Sequence[float] | None = None,
    distance_m: float | None = None,
    marker_mm: float | None = None,
    corners: Sequence[float] | None = None,
    table: str | Path | None = None,
    limits: str | float | None = None,
    limit_table: str | Path | None = None,
    margin_px: float | None = None,
    width_classes: str | Sequence[float] | None = None,
    review: str | Path | None = None,
    previous: str | Path | None = None,
    separate: bool = False,
    gps: bool = False,
    project: str | None = None,
    firm: str | None = None,
    logo: str | Path | None = None,
    inspector: str | None = None,
    date: str | None = None,
    crack_value: str | int | None = None,
    runs: str | Path = "runs",
    overwrite: bool = False,
    set_aside: Sequence[str] = (),
    fresh: bool = False,
    cluster: str | None = None,
    normalise: str | None = None,
    bgr: bool = False,
    output: str | int | None = None,
    predicted_class: int | None = None,
    prediction_kind: str | None = None,
) -> Inventory:
    """Find and measure the cracks in some photos. One that cannot be read does not stop the others.

    >>> photo = measure("labels", masks=True, mm_per_px=0.05, limits=0.3).photos[0]
    >>> photo.unit, photo.limit_px
    ('mm', 6.0)

    Args:
        photos: Files and folders. Or a survey's folder, or nothing, to run a survey again.
        model: An exported file, a run's folder or name, or a shipped model. By default Hairline.
        masks: Whether the files are masks already.
        masks_from: A folder of the photos' own masks, in place of a model.
        out: The folder for the outputs. It remembers these options, and keeps what is done.
        mm_per_px: The scale.
        points: Or x1, y1, x2 and y2 in px, and the distance between the two points in mm.
        distance_m: Or the distance from the lens to the surface.
        marker_mm: Or the side of the printed marker's black square.
        corners: Or x and y of a rectangle's four corners in px, and its first two sides in mm.
        table: A spreadsheet that gives scale, structure, element and limit by photo.
        limits: A limit's name, or a width in mm.
        limit_table: A spreadsheet of more limits by name.
        margin_px: The least that a measured width may be off.
        width_classes: For the quantities: a preset's name, or their edges in mm.
        review: The engineer's decisions, beside those of ``review.csv`` in ``out``.
        previous: The folder of an earlier survey, to say what has changed since.
        separate: Whether to keep photos that overlap apart, in place of joining them in maps.
        gps: Whether the outputs give each photo's position, and cracks for a GIS.
        project: The report's title.
        firm: The firm that the report is from.
        logo: An image of its logo.
        inspector: Whose name the report bears.
        date: Of the inspection. By default the days on which the photos were taken.
        crack_value: The crack's value, where masks hold several.
        runs: The folder of runs.
        overwrite: Whether to drop other photos' results, and move edited outputs to `replaced`.
        set_aside: The names of corrected photos that have left the survey.
        fresh: Whether to forget the options that ``out`` remembers.
        cluster: The address of a Dask scheduler, whose workers share the photos.
        normalise: How another program's ONNX file takes photos, as in `load_model`.
        bgr: Whether such a file takes BGR.
        output: Which of its outputs is the answer.
        predicted_class: The crack's class in that output.
        prediction_kind: Whether that holds `logits` or `probabilities`.
    """
    named = paths(photos)
    if is_repeat := len(named) == 1 and _is_own_survey(named[0], out):
        out = named[0]
    folder = None if out is None else SurveyFolder(Path(out))
    is_path = model is not None and model not in SHIPPED and Path(model).exists()
    is_run = model is not None and model not in SHIPPED and not is_path
    options = Options(
        photos=() if is_repeat else tuple(map(str, named)),
        model=None if is_path else _text(model),
        model_path=_text(model) if is_path else None,
        runs=str(runs) if is_run and (Path(runs).is_dir() or runs != "runs") else None,
        normalise=normalise,
        bgr=bgr,
        output=_text(output),
        predicted_class=predicted_class,
        prediction_kind=prediction_kind,
        masks=masks,
        masks_from=_text(masks_from),
        crack_value=_text(crack_value),
        mm_per_px=mm_per_px,
        points=None if points is None else tuple(map(float, points)),
        distance_m=distance_m,
        marker_mm=marker_mm,
        corners=None if corners is None else tuple(map(float, corners)),
        table=_text(table),
        limits=_text(limits),
        limit_table=_text(limit_table),
        margin_px=margin_px,
        width_classes=None if width_classes is None else parse_width_classes(width_classes).edges,
        review=_text(review),
        previous=_text(previous),
        separate=separate,
        gps=gps,
        project=_text(project),
        firm=_text(firm),
        logo=_text(logo),
        inspector=_text(inspector),
        date=_text(date),
    )
    names = [set_aside] if isinstance(set_aside, str) else set_aside
    with surveying(options, folder, fresh=fresh, overwrite=overwrite, set_aside=names) as run:
        kept = {k: v for k, v in run.plan.options.given().items() if k not in options.given()}
        if words := Options(**kept).as_words():
            log.info(printable(f"As {out} remembers: {words}"))
        return run.write(folder, move_edited=overwrite) if folder else run.records()


@contextmanager
def surveying(
    given: Options,
    folder: SurveyFolder | None,
    *,
    fresh: bool = False,
    overwrite: bool = False,
    set_aside: Sequence[str] = (),
) -> Iterator[Surveying]:
    """Yield a survey that is ready to be measured, with its folder locked."""
    options = given
    if folder and not (fresh and given.photos):
        options = _with_remembered(given, folder, fresh=fresh)
    _check(options, folder)
    plan = Plan.of(options, folder, pair_masks)
    finder: LoadedModel | MaskFinder
    if options.masks or options.masks_from:
        fix = "Leave out --masks." if options.masks else "Give --masks-from the masks' folder."
        finder = GivenMasks((s.mask for s in plan.sources if s.mask), options.crack_value, fix)
    else:
        model = Path(options.model_path) if options.model_path else options.model
        finder = open_model(locate_model(model, options.runs or "runs"), options.conventions)
    surveyor = Surveyor(
        finder=finder,
        folder=folder,
        white=white_level(s.photo for s in plan.sources if s.photo and is_decoded_whole(s.photo)),
        margin_px=options.margin_px,
        width_classes=parse_width_classes(options.width_classes),
        gps=options.gps,
    )
    with folder.locked() if folder else nullcontext():
        yield Surveying(
            plan, surveyor, typed=given.given(), overwrite=overwrite, set_aside=set_aside
        )


def marker(out: str | Path, *, side_mm: float = 100) -> Path:
    """Write a sheet with the marker that ``measure`` finds, to be printed at its true size.

    >>> marker("marker.pdf", side_mm=50).name
    'marker.pdf'

    Args:
        out: A new PDF file.
        side_mm: The side of its black square.
    """
    from crackbench.inspection.outputs import write_marker_sheet

    write_marker_sheet(Path(out), side_mm)
    return Path(out)


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _is_own_survey(path: Path, out: str | Path | None) -> bool:
    """Return whether the one folder that was named is a survey to be run again."""
    if not is_survey(path) or (out is not None and Path(out).resolve() != path.resolve()):
        return False
    return bool(read_state(SurveyFolder(path)).options.photos)


def _with_remembered(given: Options, folder: SurveyFolder, *, fresh: bool) -> Options:
    """Return the options, with those of the survey's last run that they do not replace."""
    earlier = _with_todays_names(read_state(folder).options)
    kept = given.kept_from(
        Options(photos=earlier.photos, masks=earlier.masks) if fresh else earlier
    )
    if not (given.photos or kept.photos):
        raise CrackbenchError(f"{folder.root} remembers no photos. Name some, or a folder of them.")
    for name, path in kept.files():
        if name != "runs" and not path.exists():
            fix = "Name them again, with --out."
            if name != "photos":
                fix = f"Give {flag(name)} again. To go on without, give all options with --fresh."
            what = "a folder" if path.name.startswith(HIDDEN) else path.name
            raise CrackbenchError(f"{folder.root} was last made with {what}, which is gone. {fix}")
    return Options(**kept.given() | given.given())


def _with_todays_names(stored: Options) -> Options:
    """Return a survey's options, in which a shipped name may once have meant something else."""
    if stored.runs and (stored.model in SHIPPED or stored.model in WITHDRAWN):
        runs = reversed(RunStore(stored.runs).read_all()[0])
        if own := next((r for r in runs if r.name == stored.model and r.info.tiling), None):
            return structs.replace(stored, model=None, model_path=str(own.folder), runs=None)
        stored = structs.replace(stored, runs=None)
    return structs.replace(stored, model=WITHDRAWN.get(stored.model or "", stored.model))


def _check(options: Options, folder: SurveyFolder | None) -> None:
    if options.previous and options.masks:
        raise CrackbenchError(
            "--previous reads photos. Give them, and their masks as --masks-from."
        )
    if options.previous and folder and Path(options.previous).resolve() == folder.root.resolve():
        raise CrackbenchError("--previous is the folder of --out. Give each visit its own folder.")
    ways = [flag(name) for name in FINDERS if name in options.given()]
    if ways[1:]:
        raise CrackbenchError(f"Both {' and '.join(ways)} say how to get the masks. Give one.")
    if options.margin_px is not None and not 0 <= options.margin_px <= 100:
        raise CrackbenchError(f"--margin-px is {options.margin_px:g}. Give one from 0 to 100.")
