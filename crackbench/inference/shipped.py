"""The trained models that come with the package."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "weights"
SHIPPED = {name: FOLDER / f"{name}.pb" for name in ("hairline", "hairline-open")}
DEFAULT = SHIPPED["hairline"]
SHARED = FOLDER / "dinov2.pb"
"""The weights that both have. Protocol buffers merge when joined, into a whole ONNX file."""
RECIPE = "generalist"
"""The zoo's config that they were trained from."""


def onnx_bytes(path: Path) -> bytes:
    """Return the content of an ONNX file, or of a shipped model as one."""
    return path.read_bytes() + (SHARED.read_bytes() if path in SHIPPED.values() else b"")


def ancestry_file(name: str) -> Path:
    """Return the record of what a shipped model has learned from."""
    return SHIPPED[name].with_suffix(".json")
