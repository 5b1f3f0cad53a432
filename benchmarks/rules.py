"""Switch off each rule of ``measure`` and ``review`` in turn. See docs/results/rules.md.

    python benchmarks/rules.py PUBLIC_SETS [PART ...]

The parts are widths, tracing, quality and snapping. Only tracing runs a model.
"""

import argparse
import logging
from pathlib import Path

from rule_tables import quality, snapping, tracing, widths

PARTS = {"widths": widths, "tracing": tracing, "quality": quality, "snapping": snapping}


def main() -> None:
    """Print the tables of the parts that are asked for, or of all."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("public_sets", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    given = parser.parse_args()
    if unknown := sorted(set(given.parts) - set(PARTS)):
        parser.error(f"There is no part {unknown[0]}. Choose from {', '.join(PARTS)}.")
    logging.getLogger("crackbench").setLevel(logging.ERROR)
    for name in given.parts or PARTS:
        PARTS[name].main(given.public_sets)


if __name__ == "__main__":
    main()
