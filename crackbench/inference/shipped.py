"""The trained models that come with the package."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "weights"
SHIPPED = {name: FOLDER / f"{name}.onnx" for name in ("hairline", "hairline-open")}
DEFAULT = SHIPPED["hairline"]
