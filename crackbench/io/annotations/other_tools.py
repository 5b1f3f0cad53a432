"""Exports that are not read, each known by its keys, with the export to choose instead."""

import re
from collections.abc import Sequence
from pathlib import Path

from crackbench.io.files import read_text, spread

SUFFIXES = (".json", ".jsonl", ".ndjson", ".xml", ".csv", ".manifest")
MOST_LOOKED_AT = 20
EXPORTS = (
    (
        r'"(polygon|brush|rectangle)labels"|"from_name"|lead_time',
        "Label Studio's own export",
        "COCO",
    ),
    (r"_via_|shape_attributes", "a VIA project or export", "COCO"),
    (r"<track\b", "CVAT for video", "CVAT for images"),
    (r'"dm_format_version"|"label_id"', "a Datumaro export", "COCO or CVAT for images"),
    (r'"data_row"|"Labeled Data"', "a Labelbox export", "COCO or PNG masks"),
    (r'darwin|"slot_names"', "a V7 Darwin export", "COCO or PNG masks"),
    (r'"instances"\s*:', "a SuperAnnotate export", "COCO"),
    (r'"description"\s*:\s*"ISAT"', "an ISAT file", "COCO or LabelMe"),
    (r"<pt>", "LabelMe's older XML", "COCO or LabelMe's JSON"),
    (r'<bndbox|"coordinates"\s*:\s*\{|\bxmin\b', "a list of boxes", "outlines, in COCO or YOLO"),
)


def name_export(files: Sequence[Path]) -> str | None:
    """Say which tool's export some files are and what to choose there, if they may be one."""
    exports = [file for file in files if file.suffix.lower() in SUFFIXES]
    for file in spread(exports, MOST_LOOKED_AT):
        text = read_text(file)
        for keys, tool, choice in EXPORTS:
            if re.search(keys, text):
                return f"{file} is {tool}, which is not read. Export the labels as {choice}."
    if exports:
        return f"If {exports[0]} holds the labels, export them as COCO or as PNG masks."
    return None
