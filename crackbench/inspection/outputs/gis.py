"""An orthophoto's cracks in its coordinates, for a GIS."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.io.files import spreadsheet_text

DECIMALS = 11  # of a degree: about a micrometre
LEFT_OUT = ("branches", "tips", "max_width_at", "width_interval")


def gis_writers(photo: PhotoSurvey) -> dict[str, Callable[[PhotoSurvey], bytes]]:
    """Return the function that writes a photo's file for a GIS, if it has one, by its suffix."""
    if not photo.georeference:
        return {}
    # GeoJSON holds only longitude and latitude.
    return {"geojson": _geojson} if _is_on_earth(photo) else {"csv": _wkt_csv}


def _is_on_earth(photo: PhotoSurvey) -> bool:
    return bool(photo.georeference and photo.georeference.degrees(np.zeros((1, 2))) is not None)


def _geojson(photo: PhotoSurvey) -> bytes:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "MultiLineString", "coordinates": lines},
            "properties": properties,
        }
        for lines, properties in _features(photo)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False).encode()


def _wkt_csv(photo: PhotoSurvey) -> bytes:
    """Return a row for each crack. GDAL takes the column named WKT as its geometry."""
    rows = []
    for lines, properties in _features(photo):
        parts = (", ".join(f"{x} {y}" for x, y in line) for line in lines)
        row = {"WKT": f"MULTILINESTRING (({'), ('.join(parts)}))"} | properties
        rows.append({k: spreadsheet_text(v) if isinstance(v, str) else v for k, v in row.items()})
    writer = csv.DictWriter(text := io.StringIO(), rows[0] if rows else ["WKT", "photo"])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _features(photo: PhotoSurvey) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    """Yield each crack's lines and properties: in WGS 84, or else in the file's own coordinates."""
    place, on_earth = photo.georeference, _is_on_earth(photo)
    assert place is not None

    def placed(points: Floats) -> Floats:
        degrees = place.degrees(points) if on_earth else None
        return (place.coordinates(points) if degrees is None else degrees).round(DECIMALS)

    for finding in photo.findings:
        lines = [branch.points for branch in finding.crack.branches]
        parts = np.split(placed(np.vstack(lines)), np.cumsum([len(line) for line in lines])[:-1])
        own = finding.to_json()
        properties = dict(photo=photo.name, structure=photo.facts.structure)
        properties |= dict(element=photo.facts.element, unit=photo.unit)
        properties |= dict(zip(("width_low", "width_high"), own["width_interval"], strict=True))
        properties |= {key: value for key, value in own.items() if key not in LEFT_OUT}
        yield [part.tolist() for part in parts], properties
