"""An orthophoto's cracks in its coordinates, for a GIS."""

import json

import numpy as np

from crackbench.inspection.outputs.tables import Table, crack_fields, csv_file
from crackbench.inspection.records import Photo


def gis_files(photo: Photo) -> dict[str, bytes]:
    """Return GeoJSON in WGS 84, or for local coordinates a CSV file, or nothing."""
    if not (place := photo.georeference):
        return {}
    on_earth, features, rows = place.degrees(np.zeros((1, 2))) is not None, [], []
    for crack in photo.cracks:
        points = np.vstack([branch.centreline for branch in crack.branches])
        degrees = place.degrees(points) if on_earth else None
        points = (place.coordinates(points) if degrees is None else degrees).round(11)  # 1 µm
        ends = np.cumsum([len(branch.centreline) for branch in crack.branches])
        lines = [part.tolist() for part in np.split(points, ends[:-1])]
        fields = crack_fields(photo, crack)
        if on_earth:
            geometry = {"type": "MultiLineString", "coordinates": lines}
            features.append({"type": "Feature", "geometry": geometry, "properties": fields})
        else:  # GDAL takes the column named WKT as the geometry
            parts = (", ".join(f"{x} {y}" for x, y in line) for line in lines)
            rows.append({"WKT": f"MULTILINESTRING (({'), ('.join(parts)}))"} | fields)
    if on_earth:
        return {"geojson": json.dumps({"type": "FeatureCollection", "features": features}).encode()}
    return {"csv": csv_file(Table(list(rows[0]) if rows else ["WKT", "photo"], rows))}
