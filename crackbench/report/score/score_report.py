"""The report of ``crackbench score``: tables of every image, and pictures of the worst."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from crackbench.io.files import spreadsheet_text
from crackbench.io.records import write_json
from crackbench.metrics import (
    ERROR_BANDS,
    GREY_METRICS,
    Pair,
    Table,
    error_bands,
    point_table,
    tip_table,
)
from crackbench.parallel import map_in_order
from crackbench.report.overlays import find_photo
from crackbench.report.pages import render
from crackbench.report.score import score_table
from crackbench.report.score.error_counts import Spread, set_figure
from crackbench.report.score.heat_map import heat_map_figure
from crackbench.report.score.report_folder import replacing_report
from crackbench.report.score.tip_circles import tip_figure
from crackbench.report.table import Table as PrintedTable
from crackbench.report.viewer import Gallery, Shown, overlay
from crackbench.scoring import Scores, score_pairs, wanted_metrics

Readers = Sequence[Callable[[], Pair]]

ORDER_BY = "crack_error"
CAPTIONED = (ORDER_BY, "ecwi", "tcre", "dice")
BY_IMAGE = (*CAPTIONED, "paired_tips", "width_bias", "precision", "recall", "true_width")
MAX_TABLE_ROWS = 2000  # a browser is slow to lay out more
QUICK_PNG: dict[str, Any] = {"compress_type": zlib.Z_RLE}
ROWS_AT_A_TIME = 10_000


def write_report(
    folder: Path, readers: Readers, photos: Sequence[str | None], scores: Scores, pictures: int
) -> Path:
    """Write the report of some scored pairs, with their photos where known, and return its page."""
    ranked = scores
    if ORDER_BY not in scores.records:
        ranked = score_pairs(readers, wanted_metrics(ORDER_BY), "Finding the worst")
    errors = [error or 0.0 for error in ranked.column(ORDER_BY)]
    order = sorted(range(len(readers)), key=lambda index: -errors[index])
    rows = [scores.per_image[index] | {ORDER_BY: errors[index]} for index in order]
    worst_first = [readers[index] for index in order]
    with replacing_report(folder) as draft:

        def draw(place: int) -> tuple[Shown, dict[str, str]]:
            return _draw(draft, worst_first[place](), photos[order[place]], place + 1)

        points, tips = _write_tables(draft, worst_first, rows)
        set_figure(points, tips, errors).save(draft / "errors.png", **QUICK_PNG)
        drawn = list(map_in_order(draw, range(min(pictures, len(rows))), "Drawing"))
        result = scores.to_json()
        if "run" in result:  # a report is passed on, so it holds no local path
            result["run"] = Path(result["run"]).name
        write_json(draft / "scores.json", result)
        (draft / "index.html").write_text(_page(scores, drawn, rows), "utf-8", "replace")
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
    folder: Path, pair: Pair, photo_path: str | None, rank: int
) -> tuple[Shown, dict[str, str]]:
    """Draw one image's pictures. Return what the viewer shows, and the figures' files by kind."""
    stem = f"{rank:02}-{re.sub(r'[^A-Za-z0-9_-]+', '_', pair.name)[-60:]}"
    label = pair.label.mask
    photo = find_photo([photo_path], label.shape)
    figures = {"overlay": tip_figure(pair, photo)}
    if len((points := point_table(pair))["serial"]):
        figures["heat-map"] = heat_map_figure(points, label.shape)
    files = {kind: f"{stem}-{kind}.png" for kind in figures}
    for kind, figure in figures.items():
        figure.save(folder / files[kind], **QUICK_PNG)
    shown = Shown.of(pair.name, label, photo)
    shown.overlays[0] = overlay(pair.prediction.mask, label)
    if photo and shown.photo and shown.has_larger_photo:
        shown.photo.full = f"{stem}-photo.jpg"
        photo.save(folder / shown.photo.full, quality=90)
    return shown, files


def _image_table(scores: Scores, rows: Sequence[dict[str, Any]]) -> PrintedTable:
    """Return the main scores of each image, or all that were asked for if those are few."""
    units, shown = {ORDER_BY: "%"} | scores.units, rows[:MAX_TABLE_ROWS]
    caption = "The worst first" if shown == rows else f"The worst {len(shown):,}; the CSV has all"
    table = PrintedTable(caption, ["image"], [[row["name"]] for row in shown], "l", [])
    for name in units:
        if name in BY_IMAGE or len(units) <= len(BY_IMAGE):
            values = [row[name] for row in shown]
            texts = [score_table.number(value, units[name]) for value in values]
            if name == "paired_tips":
                texts = [f"{value or 0:.0f}" for value in values]
            table.add(f"{name} {units[name]}".strip(), texts)
    return table


def _page(
    scores: Scores, drawn: Sequence[tuple[Shown, dict[str, str]]], rows: Sequence[dict[str, Any]]
) -> str:
    units, details = {ORDER_BY: "%"} | scores.units, []
    for (shown, files), row in zip(drawn, rows, strict=False):
        caption = {
            name: score_table.number(row[name], units[name]) + units[name]
            for name in CAPTIONED
            if row.get(name) is not None
        }
        shown.scores[0] = caption[ORDER_BY]
        details.append({"name": shown.name, "caption": caption, "files": files})
    images, name = [shown for shown, _ in drawn], scores.details.get("name")
    return render(
        "score.html",
        title=name or "Crack scores",
        heading=score_table.heading(scores),
        header=score_table.HEADER,
        rows=score_table.rows(scores),
        notes=score_table.notes(scores),
        by_image=_image_table(scores, rows),
        headline=(*CAPTIONED, *GREY_METRICS),
        failures=scores.failures.values(),
        gallery=Gallery([name or "prediction"], [list(range(len(images)))], images),
        details=details,
        images=len(scores.names),
    )
