"""The report of a survey, for the client. It states what was found, and gives no instructions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from crackbench.inspection import Finding, Inventory, PhotoSurvey
from crackbench.inspection.inputs import Verdict
from crackbench.inspection.outputs import COLOURS, FIGURES, PARTS, WHOLE, class_colours, close_ups
from crackbench.inspection.outputs import survey_text as text
from crackbench.inspection.widths import LEAST_LIMIT_PX
from crackbench.io.files import count
from crackbench.report.pages import render

MOST_ROWS = 12  # of one photo's cracks, unless more are over or annotated; the CSV has them all
LABELS_APART = 0.07  # of the photo's longer side, which is a label's size on a phone


class Label(NamedTuple):
    """A crack's number on its photo. The place is in percent, from the top left."""

    finding: Finding
    left: float
    top: float


def survey_page(inventory: Inventory) -> str:
    """Return the page, which shows the pictures that lie beside it."""

    def link(path: str) -> str:
        return quote(path, errors="surrogateescape")

    findings = [(photo, each) for photo in inventory.photos for each in photo.findings]
    worst = [(photo, each) for photo in inventory.photos if (each := photo.worst())]
    return render(
        "survey.html",
        inventory=inventory,
        about=inventory.about,
        date=inventory.about["date"] or _capture_days(inventory.photos),
        worst=max(worst, key=lambda pair: pair[0].standing(pair[1]), default=None),
        none_worst=_none_worst,
        gauged_over=lambda photos: any(photo.gauged_over for photo in photos),
        over=sum(each.verdict is Verdict.OVER for _, each in findings),
        limits=dict.fromkeys(text.limit(photo.limit) for photo in inventory.photos if photo.limit),
        gaps=list(_gaps(inventory)),
        terms=_without_options((inventory.about["model"] or {}).get("terms") or ""),
        least_limit_px=LEAST_LIMIT_PX,
        colours={verdict.name: colour for verdict, (colour, _) in COLOURS.items()},
        swatches=lambda classes: ["#" + bytes(each).hex() for each in class_colours(classes)],
        places={photo.name: place for place, photo in enumerate(inventory.photos, 1)},
        link=lambda kind, name: link(PARTS[kind].format(name)),
        figure=lambda photo, name=WHOLE: link(f"{FIGURES.format(photo.name)}/{name}"),
        listed=_listed,
        labels=_labels,
        close_ups=close_ups,
        count=count,
        text=text,
    )


def _none_worst(photos: Sequence[PhotoSurvey]) -> str:
    """Return what stands in place of the worst crack of photos that have none."""
    doubtful = (f.unconfirmed and not f.crack.speck for photo in photos for f in photo.findings)
    return "Only doubtful ones" if any(doubtful) else "None found"


def _capture_days(photos: Sequence[PhotoSurvey]) -> str:
    days = sorted({photo.captured[:10] for photo in photos if photo.captured})
    return " to ".join(dict.fromkeys(days[:1] + days[-1:]))


def _without_options(sentences: str) -> str:
    return " ".join(each for each in re.split(r"(?<=\.) ", sentences) if " --" not in each)


def _gaps(inventory: Inventory) -> Iterator[tuple[str, str, str]]:
    """Yield what was not assessed: the photo's name, how much of it, and why."""
    for name, why in inventory.reasons.items():
        yield name, "All", f"Not measured: {why}."
    for photo in inventory.photos:
        if photo.flaw:
            yield photo.name, "All", f"{photo.flaw.capitalize()}."
        elif photo.limit and photo.limit_px is None:
            yield photo.name, "All", "It has no scale."
        elif photo.limit and not photo.assessable:
            yield photo.name, "All", f"Too coarse: the limit is {photo.limit_px:.2f} px."
        elif photo.coverage.shares:
            yield photo.name, "Part", f"{photo.coverage.in_words}."
        if photo.cut_off and photo.verdict is not Verdict.OVER:
            yield photo.name, "Part", f"{photo.cut_off.capitalize()}."
        if excluded := photo.corrections.excluded:
            yield photo.name, "Part", f"Excluded in review: {count(len(excluded), 'region')}."


def _listed(photo: PhotoSurvey) -> list[Finding]:
    ranked = enumerate(sorted(photo.findings, key=photo.standing, reverse=True))
    return [f for place, f in ranked if place < MOST_ROWS or f.reviews or f.verdict is Verdict.OVER]


def _labels(photo: PhotoSurvey, findings: Sequence[Finding]) -> Iterator[Label]:
    """Yield a label on each crack, as near to its widest point as the earlier labels allow."""
    apart, taken = LABELS_APART * max(photo.size), np.full((1, 2), np.inf)
    for finding in findings:
        crack = finding.crack
        line = crack.branches[0].points
        points = np.vstack([(crack.x, crack.y), line[:: len(line) // 50 + 1]])
        points = points[np.hypot(*(points - points[0]).T).argsort()]
        room = np.abs(points[:, None] - taken).max(axis=2).min(axis=1)
        taken = np.vstack([taken, points[room.clip(max=apart).argmax()]])
        yield Label(finding, *(100 * (taken[-1] + 0.5) / photo.size[::-1]).round(2).tolist())
