"""The report of ``crackbench score``: tables of every image, and pictures of the worst."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style

from crackbench.io.files import spreadsheet_text
from crackbench.io.records import write_json
from crackbench.metrics import ERROR_BANDS, Pair, Table, error_bands, point_table, tip_table
from crackbench.parallel import map_in_order
from crackbench.progress import track
from crackbench.report.overlays import overlay_figure
from crackbench.report.pages import render
from crackbench.report.score import score_table
from crackbench.report.score.error_counts import Spread, set_figure
from crackbench.report.score.heat_map import heat_map_figure
from crackbench.report.score.report_folder import replacing_report
from crackbench.scoring import Scores, score_pairs, wanted_metrics

Readers = Sequence[Callable[[], Pair]]

ORDER_BY = "crack_error"
CAPTIONED = (ORDER_BY, "ecwi", "tcre", "dice")
DPI = 110
ROWS_AT_A_TIME = 10_000


def write_report(folder: Path, readers: Readers, scores: Scores, pictures: int) -> Path:
    """Write the report of some scored pairs, and return its page."""
    ranked = scores
    if ORDER_BY not in scores.records:
        ranked = score_pairs(readers, wanted_metrics(ORDER_BY), "Finding the worst")
    errors = [error or 0.0 for error in ranked.column(ORDER_BY)]
    order = sorted(range(len(readers)), key=lambda index: -errors[index])
    rows = [scores.per_image[index] | {ORDER_BY: errors[index]} for index in order]
    worst_first = [readers[index] for index in order]
    # The user's own matplotlib settings could ask for LaTeX, or for a dark background.
    with replacing_report(folder) as draft, matplotlib.style.context("default"):
        points, tips = _write_tables(draft, worst_first, rows)
        set_figure(points, tips, errors).savefig(draft / "errors.png", dpi=DPI)
        drawn = range(min(pictures, len(rows)))
        gallery = [
            _draw(draft, worst_first[index](), index + 1, rows[index], scores)
            for index in track(drawn, len(drawn), "Drawing")
        ]
        result = scores.to_json()
        if "run" in result:  # a report is passed on, so it holds no local path
            result["run"] = Path(result["run"]).name
        write_json(draft / "scores.json", result)
        (draft / "index.html").write_text(_page(scores, gallery), "utf-8", "replace")
    return folder / "index.html"


def _write_tables(
    folder: Path, readers: Readers, rows: Sequence[dict[str, Any]]
) -> tuple[Spread, Spread]:
    """Write the three tables, an image at a time. Return the spreads of points and of tips."""

    def tabulate(read: Callable[[], Pair]) -> tuple[Table, Table]:
        pair = read()
        return point_table(pair), tip_table(pair)

    spreads = Spread(), Spread()
    with (
        _open(folder / "images.csv") as image_file,
        _open(folder / "points.csv") as point_file,
        _open(folder / "tips.csv") as tip_file,
    ):
        images, writers = csv.writer(image_file), (csv.writer(point_file), csv.writer(tip_file))
        bands = ["points_" + band.replace(" ", "_").replace("%", "") for band in ERROR_BANDS]
        images.writerow(["image", *list(rows[0])[1:], *bands])
        for row, tables in zip(rows, map_in_order(tabulate, readers, "Tabulating"), strict=True):
            name, *values = row.values()
            name = spreadsheet_text(name)
            images.writerow([name, *values, *error_bands(tables[0]["error_percent"]).values()])
            for writer, spread, table in zip(writers, spreads, tables, strict=True):
                if row is rows[0]:
                    writer.writerow(["image", *table])
                writer.writerows(_table_rows(name, table))
                spread.add(table["error_percent"])
    return spreads


def _open(path: Path) -> io.TextIOWrapper:
    return path.open("w", encoding="utf-8", errors="replace", newline="")


def _table_rows(name: str, table: Table) -> Iterable[Sequence[Any]]:
    for start in range(0, len(table["serial"]), ROWS_AT_A_TIME):
        part = [
            column[start : start + ROWS_AT_A_TIME].round(4).tolist() for column in table.values()
        ]
        yield from zip([name] * len(part[0]), *part, strict=True)


def _draw(
    folder: Path, pair: Pair, rank: int, row: dict[str, Any], scores: Scores
) -> dict[str, Any]:
    """Draw one image's pictures, and return its entry on the page."""
    stem = f"{rank:02}-{re.sub(r'[^A-Za-z0-9_-]+', '_', pair.name)[-60:]}"
    figures = {"overlay": overlay_figure(pair)}
    if len((points := point_table(pair))["serial"]):
        figures["heat-map"] = heat_map_figure(points, pair.label.mask.shape)
    files = {kind: f"{stem}-{kind}.png" for kind in figures}
    for kind, figure in figures.items():
        figure.savefig(folder / files[kind], dpi=DPI)
    units = {ORDER_BY: "%"} | scores.units
    caption = {
        name: score_table.number(row[name], units[name]) + units[name]
        for name in CAPTIONED
        if row.get(name) is not None
    }
    return {"name": pair.name, "caption": caption, "files": files}


def _page(scores: Scores, gallery: Sequence[dict[str, Any]]) -> str:
    return render(
        "score.html",
        title=scores.details.get("name", "Crack scores"),
        heading=score_table.heading(scores),
        header=score_table.HEADER,
        rows=score_table.rows(scores),
        failures=scores.failures.values(),
        gallery=gallery,
        images=len(scores.names),
    )
