"""The leaderboard as one page that needs no network and no other file."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.geometry import CrackMask
from crackbench.io.files import count
from crackbench.io.writing import replacing
from crackbench.metrics import Metric, Pair, point_table, tip_table
from crackbench.parallel import map_in_order
from crackbench.progress import log, track
from crackbench.ranking import Board, Leaderboard, Row, across_sets, differing
from crackbench.report.board import cells, charts, notes
from crackbench.report.board.board_table import page_table
from crackbench.report.board.column_key import column_key
from crackbench.report.board.compare_table import setting_text
from crackbench.report.board.gallery import Allowance, board_photo, gallery
from crackbench.report.board.search_path import search_steps, search_summary
from crackbench.report.board.set_tables import across_table, matrix_tables
from crackbench.report.metric_names import ARROWS, head
from crackbench.report.pages import render
from crackbench.report.score import Spread, heat_map_figure, set_figure, tip_figure
from crackbench.report.table import Table
from crackbench.report.viewer import data_uri, image_uri
from crackbench.runs import SearchRecord

SIGNATURE = b'<meta name="generator" content="crackbench leaderboard">'
PICTURE_BYTES = 16e6  # with the tables, the page stays under what mail will carry
MOST_SEARCHES = 8
PAPER_SETTINGS = ("augmentations", "optim_wrapper", "schedule")  # others may hold a local path


def write_page(leaderboard: Leaderboard, searches: Sequence[SearchRecord], path: Path) -> None:
    """Write the page, in place of an earlier one but of no other file."""
    if path.is_dir():
        raise CrackbenchError(
            f"{path} is a folder. Give --html a file, such as {path / 'board.html'}."
        )
    if path.exists():
        with path.open("rb") as file:
            start = file.read(400)
        if start and SIGNATURE not in start:
            raise CrackbenchError(f"{path} is not a leaderboard's page. Give --html another file.")
    boards, by = leaderboard.boards, leaderboard.by
    pens = charts.row_pens(boards)
    # The user's own matplotlib settings could ask for LaTeX, or for a dark background.
    with matplotlib.style.context(["default", charts.STYLE]):
        sections = [
            _section(board, by, pens, Allowance(PICTURE_BYTES / len(boards)))
            for board in track(boards, len(boards), "Drawing")
        ]
        paths = [shown for search in searches[:MOST_SEARCHES] if (shown := _search(search))]
    page = render(
        "board.html",
        by=by,
        asked=leaderboard.asked,
        views=_views(leaderboard),
        sections=sections,
        searches=paths,
        problems=len(leaderboard.problems),  # their messages name local folders
        version=version("crackbench"),
        cells=cells,
        notes=notes,
        head=head,
        arrows=ARROWS,
        pens=pens,
        sources=charts.SOURCES,
        column_key=column_key,
        page_table=page_table,
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "replace")


def _views(leaderboard: Leaderboard) -> dict[str, list[Table]]:
    """Return the tables across the sets that say more than the boards do, by their heading."""
    plain = [board for board in leaderboard.boards if not board.condition]
    views, by = {}, leaderboard.by
    if plain[1:]:
        table = across_sets(replace(leaderboard, boards=plain))
        views["Across the sets"] = [across_table(table, by)]
        views["Training sets by test sets"] = [t for t in matrix_tables(table, by) if t.body[1:]]
    if len(plain) < len(leaderboard.boards):
        views["Under conditions"] = [across_table(across_sets(leaderboard, conditions=True), by)]
    return {heading: tables for heading, tables in views.items() if tables}


def _section(board: Board, by: Metric, pens: charts.Pens, allowance: Allowance) -> dict[str, Any]:
    leading = board.rows[: charts.LEADING]
    section: dict[str, Any] = {"board": board, "leading": leading, "charts": {}, "gallery": None}
    section |= {"path": [], "changes": {}, "paper": {}, "typical": ""}
    drawings: dict[str, Callable[[], Figure | None]] = {
        "intervals": partial(charts.interval_chart, leading, pens, by),
        "speed": partial(charts.speed_chart, board.rows, pens, by),
        "width_error": partial(charts.band_chart, leading, pens, "width_error"),
        "recall": partial(charts.band_chart, leading, pens, "recall"),
        "precision_recall": partial(charts.precision_recall_chart, leading, pens),
        "weights": partial(charts.weight_chart, leading, pens),
        "val": partial(charts.curve_chart, leading, pens, "val"),
        "train": partial(charts.curve_chart, leading, pens, "train"),
    }
    for name, draw in drawings.items():
        with _optional(f"the chart of {name}", board.data):
            if (figure := draw()) and allowance.take(uri := _chart_uri(figure)):
                section["charts"][name] = uri
    if versions := charts.paper_versions(board.rows):
        metrics = [m for m in cells.metrics_of(board) if m is by or m.name in ("ecwi", "tcre")]
        path = [_chart_uri(charts.version_chart(versions, metric)) for metric in metrics]
        section["path"] = path if allowance.take(*path) else []
        with _optional("the versions' settings", board.data):
            section["changes"] = _changes(versions)
    if board.rows[0].has_masks:
        with _optional("the paper's figures", board.data):
            section["typical"], paper = _paper_figures(board.rows)
            section["paper"] = paper if allowance.take(*paper.values()) else {}
    if drawn := [row for row in board.rows if row.has_masks]:
        with _optional("the gallery", board.data):
            section["gallery"] = gallery(drawn, len(drawn[: charts.LEADING]), by, allowance)
    return section


def _chart_uri(figure: Figure) -> str:
    figure.savefig(stream := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return data_uri("svg+xml", stream)


def _search(search: SearchRecord) -> dict[str, Any] | None:
    with _optional("a search", search.name):
        return {
            "record": search,
            "summary": search_summary(search),
            "steps": search_steps(search),
            "chart": _chart_uri(charts.search_chart(search)),
        }
    return None


@contextmanager
def _optional(part: str, subject: str) -> Iterator[None]:
    """Let the page go without a part whose files are damaged."""
    try:
        yield
    except CrackbenchError as error:
        log.warning(f"The page lacks {part} for {subject}: {error}")


def _changes(versions: dict[str, Row]) -> dict[str, list[tuple[str, str, str]]]:
    """Return what each version changed: the setting, its old value and its new one."""
    settings = {name: row.run.read_settings() for name, row in versions.items()}
    return {
        f"{old} to {new}": [
            (".".join(key.split(".")[1:]), setting_text(before), setting_text(after))
            for key, (before, after) in differing(settings[old], settings[new]).items()
            if key.partition(".")[0] in PAPER_SETTINGS
        ]
        for old, new in pairwise(settings)
    }


def _paper_figures(rows: Sequence[Row]) -> tuple[str, dict[str, str]]:
    """Return which image of the leader's is shown, and the paper's figures of it and the set."""
    entry = rows[0].entries[0]

    def read(place: int) -> Pair:
        image = entry.images[place]
        masks = entry.evaluation.read_prediction(image), entry.labels.read(image.label)
        prediction, label = map(CrackMask, masks)
        return Pair(prediction, label, name=image.name, label_has_width=image.has_width)

    def errors_of(place: int) -> tuple[Floats, Floats]:
        pair = read(place)
        return point_table(pair)["error_percent"], tip_table(pair)["error_percent"]

    places, points, tips = range(len(entry.images)), Spread(), Spread()
    for widths, radii in map_in_order(errors_of, places):
        points.add(widths)
        tips.add(radii)
    errors, tip_errors = [e or 0.0 for e in entry.column("crack_error")], entry.column("tcre")
    with_tips = [place for place in places if tip_errors[place] is not None]
    among = sorted(with_tips or places, key=errors.__getitem__)
    pair = read(median := among[len(among) // 2])
    which = f"{count(len(among), 'image')}{' with paired tips' * bool(with_tips)}"
    typical = f"{pair.name}, the middle one by crack_error of the {which}"
    figures = {"Histograms of the errors": set_figure(points, tips, errors)}
    if len((table := point_table(pair))["serial"]):
        figures["Width error along the crack"] = heat_map_figure(table, pair.label.mask.shape)
    figures["Circles fitted to the tips"] = tip_figure(
        pair, board_photo(rows, median, pair.label.mask)
    )
    return typical, {name: image_uri(each, "webp", quality=88) for name, each in figures.items()}
