"""The printable report of a survey."""

from collections import Counter
from urllib.parse import quote

from crackbench.report.pages import render
from crackbench.report.survey import survey_text as text
from crackbench.survey import Finding, Inventory, PhotoSurvey
from crackbench.survey.inputs import Verdict
from crackbench.survey.outputs import COLOURS, PARTS

MOST_ROWS = 12  # of one photo's cracks; the CSV has them all


def survey_page(inventory: Inventory) -> str:
    """Return the page, which shows the pictures that lie beside it."""
    verdicts = Counter(photo.verdict for photo in inventory.photos)
    return render(
        "survey.html",
        inventory=inventory,
        about=inventory.about,
        verdicts=[(verdict, verdicts[verdict]) for verdict in Verdict if verdicts[verdict]],
        colours={verdict.name: colour for verdict, (colour, _) in COLOURS.items()},
        places={photo.name: place for place, photo in enumerate(inventory.photos, 1)},
        link=lambda kind, name: quote(PARTS[kind].format(name), errors="surrogateescape"),
        listed=_listed,
        text=text,
    )


def _listed(photo: PhotoSurvey) -> list[Finding]:
    return sorted(photo.findings, key=photo.standing, reverse=True)[:MOST_ROWS]
