"""The marker to print, on a page that fits both A4 and Letter paper at true size."""

import json
from pathlib import Path

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import marker_cells
from crackbench.inspection.outputs.rendering import typeset
from crackbench.io.writing import replacing

SIDES_MM = (10, 150)  # a larger one leaves too little white round it


def write_marker_sheet(path: Path, side_mm: float) -> None:
    """Write a new PDF file."""
    if path.suffix.lower() != ".pdf" or path.exists():
        raise CrackbenchError(f"{path} exists or is no PDF. Name a new file, such as marker.pdf.")
    if not SIDES_MM[0] <= side_mm <= SIDES_MM[1]:
        raise CrackbenchError(
            f"A marker of {side_mm:g} mm does not suit the page. Give {SIDES_MM[0]} to "
            f"{SIDES_MM[1]} mm, or print it enlarged and measure the black square."
        )
    marker = json.dumps({"side_mm": side_mm, "white": marker_cells(0).tolist()})
    with replacing(path) as draft:
        draft.write_bytes(typeset("marker.typ", {"marker.json": marker.encode()}))
