"""Figures for a paper: curves as PDF and CSV, and chosen images by chosen models."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.io.files import name_list, printable
from crackbench.io.writing import replacing
from crackbench.progress import log
from crackbench.ranking import Board, Leaderboard, ModelRow, across_sets, mean_of, precision_recall
from crackbench.report.board import charts
from crackbench.report.board.gallery import board_photo, worst_first
from crackbench.report.board.printed import csv_text
from crackbench.report.overlays import CLEAR, INVENTED, MISSED, outcomes, shrink
from crackbench.runs import CURVES

SIGNATURE = "crackbench leaderboard"
METADATA: dict[str, dict[str, Any]] = {
    ".pdf": {"Creator": SIGNATURE, "CreationDate": None},
    ".png": {"Software": SIGNATURE},
}
FONT = "DejaVu Sans"
CSV_START = "set,model,"
FILLS = {"": CLEAR, "invented": INVENTED, "missed": MISSED, "found": "#222222"}
IMAGES = 4  # unless some are named
PANEL_INCHES = 1.7
MOST_SIDE_PX = 1024


@contextmanager
def _style(names: Sequence[str]) -> Iterator[None]:
    # Journals refuse matplotlib's default Type 3 fonts.
    fonts = {"pdf.fonttype": 42, "font.family": _families(printable("".join(names)))}
    with matplotlib.style.context(["default", charts.STYLE, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _families(text: str) -> list[str]:
    """Return the usual font, and installed ones for the letters that it lacks."""
    families, lacking = [], set(text)
    installed = {font.name for font in font_manager.fontManager.ttflist if font.weight == 400}
    for family in (FONT, *sorted(name for name in installed if "Last Resort" not in name)):
        file = font_manager.findfont(font_manager.FontProperties(family=[family]))
        font = font_manager.get_font(file)
        if found := {letter for letter in lacking if font.get_char_index(ord(letter))}:
            families.append(family)
        if not (lacking := lacking - found):
            break
    else:
        letters = name_list(sorted(lacking))
        log.warning(f"The figures show {letters} as boxes. Install a font that has them.")
    return list(dict.fromkeys([FONT, *families]))


def write_curves(leaderboard: Leaderboard, folder: Path) -> list[Path]:
    """Write each board's precision-recall and training curves, and return the files."""
    files: dict[Path, Figure | str] = {}
    stems: list[str] = []
    pens = charts.row_pens(leaderboard.boards)
    with _style([row.label for board in leaderboard.boards for row in board.rows]):
        for board in leaderboard.boards:
            stem = re.sub(r"[^\w+-]+", "_", board.name).strip("_")[:100]
            stems.append(f"{stem}-{board.fingerprint}" if stem in stems else stem)
            leading, points = board.rows[: charts.LEADING], _points(board)
            figures = {
                "precision-recall": charts.precision_recall_chart(leading, pens),
                "validation": charts.curve_chart(leading, pens, "val"),
                "loss": charts.curve_chart(leading, pens, "train"),
            }
            for kind, figure in figures.items():
                if kind in points:
                    files[folder / f"{stems[-1]}-{kind}.csv"] = csv_text(points[kind])
                if figure:
                    _add_legend(figure, [row.label for row in leading])
                    files[folder / f"{stems[-1]}-{kind}.pdf"] = figure
        if not files:
            raise CrackbenchError(
                "No run has grey scores or a training curve, so there is nothing to draw. "
                "Enter grey scores with `crackbench score --name`, or leave out --curves."
            )
        _write(files)
    return list(files)


def _points(board: Board) -> dict[str, list[dict[str, Any]]]:
    points = defaultdict(list)
    for row in board.rows:
        start = {"set": board.name, "model": row.label}
        for line in () if (curve := precision_recall(row)) is None else curve.T.tolist():
            known = (None if math.isnan(value) else value for value in line)
            named = dict(zip(("threshold", "precision", "recall"), known, strict=True))
            points["precision-recall"].append(start | named)
        for entry in (each for each in row.entries if (each.run.folder / CURVES).exists()):
            curves, own = entry.run.read_curves(), start | {"seed": entry.info.seed}
            for taken in curves.train:
                points["loss"].append(own | dict(taken))
            for judged in curves.val:
                points["validation"].append(
                    own | {k: v for k, v in judged.items() if k != "figures"}
                )
    return points


def _add_legend(figure: Figure, labels: Sequence[str]) -> None:
    axes = figure.axes[0]
    lines = {line.get_label(): line for line in axes.lines}
    drawn = [label for label in labels if label in lines]
    axes.legend(
        [lines[label] for label in drawn],
        [f" {printable(label)}" for label in drawn],  # a leading _ would hide it
        frameon=False,
        fontsize=8,
    )


def write_image_figure(
    leaderboard: Leaderboard, images: Sequence[str], models: Sequence[str], path: Path
) -> None:
    """Draw a line for each image: its photo, its label and each model's first seed."""
    if path.suffix.lower() not in METADATA:
        raise CrackbenchError(f"--figure {path} is neither a .pdf nor a .png file. Name one.")
    drawn = [replace(b, rows=[row for row in b.rows if row.has_masks]) for b in leaderboard.boards]
    leaderboard = replace(leaderboard, boards=[board for board in drawn if board.rows])
    chosen = _find_images(leaderboard, images)
    boards = list({board.name: board for board, _ in chosen}.values())
    rows = across_sets(replace(leaderboard, boards=boards)).rows[: None if models else IMAGES]
    order = {name: place for place, name in enumerate(models)}
    rows.sort(key=lambda row: order.get(row.label, order.get(row.first.name, 0)))
    labels = [row.label for row in rows]
    panels = [_panels(board, place, rows) for board, place in chosen]
    heights = [line["label"].shape[0] / line["label"].shape[1] for line in panels]
    names = [n for n in ("photo", "label", *range(len(labels))) if any(n in p for p in panels)]
    photos = [board.name + board.entries[0].images[place].name for board, place in chosen]
    with _style([*labels, *photos]):
        size = PANEL_INCHES * len(names) + 0.4, PANEL_INCHES * sum(heights) + 0.7
        figure = Figure(figsize=size, layout="constrained")
        grid = figure.subplots(len(panels), len(names), squeeze=False, height_ratios=heights)
        for line, own, (board, place) in zip(grid, panels, chosen, strict=True):
            for axes, name in zip(line, names, strict=True):
                axes.set(xticks=[], yticks=[], frame_on=name in own)
                if name in own:
                    axes.imshow(own[name], interpolation="none" if path.suffix == ".pdf" else None)
            image = printable(board.entries[0].images[place].name)
            line[0].set_ylabel(f"{printable(board.name)}\n{image}" if boards[1:] else image, size=7)
        for axes, name in zip(grid[0], names, strict=True):
            title = printable(labels[name]) if isinstance(name, int) else str(name)
            axes.set_title(title.replace(" (", "\n("), size=8)
        keys = [Patch(color=fill, label=name) for name, fill in FILLS.items() if name]
        figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False, fontsize=8)
        _write({path: figure})


def _find_images(leaderboard: Leaderboard, names: Sequence[str]) -> list[tuple[Board, int]]:
    """Return each image's board and place. By default, each board's from hard to easy."""
    boards = leaderboard.boards
    if not boards:
        raise CrackbenchError("No run has scores to draw. Check --runs and --split.")
    if not names:
        chosen = []
        for board in boards:
            columns = zip(*(row.column(leaderboard.by.name) for row in board.rows), strict=True)
            means = [mean_of([each for each in image if each is not None]) for image in columns]
            ranked = worst_first(means, leaderboard.by)
            parts = np.array_split(ranked, min(len(ranked), max(1, IMAGES // len(boards))))
            chosen += [(board, int(part[len(part) // 2])) for part in parts]
        return chosen
    known: dict[str, list[tuple[Board, int]]] = defaultdict(list)
    for board in boards:
        for name, place in {
            i.name: p for e in board.entries for p, i in enumerate(e.images)
        }.items():
            known[name].append((board, place))
    stems = [name if name in known else re.sub(r"\.\w+$", "", name) for name in names]
    for stem in (stem for stem in stems if stem not in known):
        hint = did_you_mean(stem, known) if len(known) < 20 else f"Try {name_list(known, 3)}."
        raise CrackbenchError(f"No scored image is named {stem}. {hint}")
    return [each for stem in stems for each in known[stem]]


def _panels(board: Board, place: int, rows: list[ModelRow]) -> dict[object, Any]:
    """Return the pictures of one image: the photo, the label, and each model's by its place."""
    first = board.entries[0]
    truth = first.labels.read(first.images[place].label)
    palette, small = (
        to_rgba_array(list(FILLS.values())),
        shrink(outcomes(truth, truth), MOST_SIDE_PX),
    )
    panels: dict[object, Any] = {"label": palette[small]}
    if photo := board_photo(board.rows, place, truth):
        panels["photo"] = np.asarray(photo.resize((small.shape[1], small.shape[0])))
    for column, row in enumerate(rows):
        if cell := row.cells.get(board.name):
            mask = cell.entries[0].evaluation.read_prediction(cell.entries[0].images[place])
            panels[column] = palette[shrink(outcomes(mask, truth), MOST_SIDE_PX)]
    return panels


def _write(files: dict[Path, Figure | str]) -> None:
    """Write files in place of earlier ones of this command, and of no others."""
    for path, content in files.items():
        mark = CSV_START if isinstance(content, str) else SIGNATURE
        if path.exists() and not (path.is_file() and mark.encode() in path.read_bytes()):
            raise CrackbenchError(f"{path} was not written by this command. Name another place.")
    for path, content in files.items():
        with replacing(path) as draft:
            if isinstance(content, str):
                draft.write_text(f"{content}\n", "utf-8")
            else:
                suffix = path.suffix.lower()
                content.savefig(draft, format=suffix[1:], dpi=300, metadata=METADATA[suffix])
