"""Lists the images of the benchmark's suite, with the fingerprints that copies are checked by.

    python scripts/list_suite.py PUBLIC_SETS

PUBLIC_SETS holds the sets as `crackbench data fetch` leaves them. A released suite never changes:
other sets or images make a new version.
"""

import argparse
from pathlib import Path

from msgspec import json

from crackbench.data.load import load_data, read_set
from crackbench.data.public_sets import PUBLIC_SETS
from crackbench.generator import default_data
from crackbench.io.files import spread
from crackbench.suite.photos import listed_image
from crackbench.suite.sets import LISTING, VALIDATION_LISTING, SuiteSet

SURFACES = {
    "deepcrack": "asphalt and concrete, close up",
    "crackforest": "roads",
    "crackmap": "roads",
    "masonry": "brickwork",
    "plaster": "plaster and concrete walls",
    "uav75": "hairlines in concrete, from a drone",
    "generated": "exact widths and tips",
    "facades": "streets without cracks",
}
VALIDATION = {
    "uav75": SURFACES["uav75"],
    "textures": "drawn cracks on real surfaces",
    "generated": SURFACES["generated"],
}
TEXTURES = 20
RELATED = {"plaster": ("plaster-unlabelled",)}


def list_set(name: str, public_sets: Path) -> SuiteSet:
    """Return a set's own test split, or all its images if it has none."""
    folder = default_data() if name == "generated" else public_sets / name
    if name == "facades":
        samples, meaning = load_data((), negatives=[folder / "test"]).train, {}
    else:
        value = PUBLIC_SETS[name].crack_value if name in PUBLIC_SETS else None
        samples = load_data((), test_data=[folder], crack_value=value).test_sets[0].test
        spec = read_set(folder, value).spec
        meaning = {"masks": spec.masks, "crack_classes": spec.crack_classes}
    images = tuple(listed_image(each, folder) for each in samples)
    return SuiteSet(name, SURFACES[name], images, related=RELATED.get(name, ()), **meaning)


def list_validation(name: str, public_sets: Path) -> SuiteSet:
    """Return a set's validation images, less those cut from a photo that is tested."""
    folder = default_data() if name == "generated" else public_sets / name
    checked = read_set(folder, PUBLIC_SETS[name].crack_value if name in PUBLIC_SETS else None)
    dataset = checked.dataset()
    tested = {each.source for each in dataset.test}
    samples = tuple(each for each in dataset.val if each.source not in tested)
    if name == "textures":  # one photo each of some surfaces, whose name ends the photo's
        cracked = (each for each in dataset.samples if each.crack_pixels)
        by_name = sorted(cracked, key=lambda each: each.name)
        surfaces = {each.name.split("_", 2)[2]: each for each in by_name}
        samples = tuple(spread([surfaces[each] for each in sorted(surfaces)], TEXTURES))
    images = tuple(listed_image(each, folder) for each in samples)
    return SuiteSet(name, VALIDATION[name], images, checked.spec.masks, checked.spec.crack_classes)


def main() -> None:
    """Write the listing into the package."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("public_sets", type=Path)
    public_sets = parser.parse_args().public_sets
    LISTING.write_bytes(json.encode([list_set(name, public_sets) for name in SURFACES]) + b"\n")
    validation = [list_validation(name, public_sets) for name in VALIDATION]
    VALIDATION_LISTING.write_bytes(json.encode(validation) + b"\n")


if __name__ == "__main__":
    main()
