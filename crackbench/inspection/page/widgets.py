"""The page's two own elements: the photo, on the Leaflet that NiceGUI brings, and a list."""

from collections.abc import Sequence
from typing import Any

from nicegui import ui
from nicegui.elements import leaflet  # noqa: F401  (it offers Leaflet to the page's scripts)


class PhotoView(ui.element, component="assets/photo_view.js", default_classes="photo-view"):
    """A photo that zooms to single pixels. It emits ``ready``, ``place`` and ``finish``."""


class RowList(ui.element, component="assets/row_list.js", default_classes="rows"):
    """Rows of text. It emits ``pick`` and ``act``, each with a row's key."""

    def show(self, rows: Sequence[dict[str, Any]], selected: object = None) -> None:
        """Replace the rows."""
        if (rows, selected) != (self.props.get("rows"), self.props.get("selected")):
            self.props.update(rows=rows, selected=selected)
