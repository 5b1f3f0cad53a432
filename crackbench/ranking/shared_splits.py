"""One test split for a set, whoever trains on it.

A set with no test split of its own is scored whole by a model that did not train on it, and on
the split that was made by one that did. The two can be compared only on that split.
"""

from collections.abc import Sequence

from crackbench.ranking.rows import Entry
from crackbench.runs import Evaluation
from crackbench.scoring import Scores


def on_shared_splits(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries, those of a whole set cut down to the split that its training left."""
    splits = {e.evaluation.fingerprint: e.evaluation for e in entries if e.seen}
    known = {(entry.run.folder, entry.evaluation.fingerprint) for entry in entries}
    result = []
    for entry in entries:
        alike = (each for each in splits.values() if each.data == entry.evaluation.data)
        parts = [] if entry.seen else [part for each in alike if (part := _part(entry, each))]
        result += [p for p in parts if (p.run.folder, p.evaluation.fingerprint) not in known]
        if not parts or entry.evaluation.fingerprint in splits:
            result.append(entry)
    return result


def _part(entry: Entry, split: Evaluation) -> Entry | None:
    """Return an entry on a split's images alone, if it holds all of them and more."""
    whole, scores = entry.evaluation, entry.scores
    if len(whole.images) <= len(split.images):
        return None
    own = {(image.pixels, image.label): place for place, image in enumerate(whole.images)}
    if not all(image.pixels and (image.pixels, image.label) in own for image in split.images):
        return None
    places = [own[image.pixels, image.label] for image in split.images]
    part = whole.part(places, split.photos)
    kept = Scores(
        list(scores.records.values()),
        [image.name for image in part.images],
        {name: [column[place] for place in places] for name, column in scores.values.items()},
        [image.source for image in part.images],
        scores.failures,
    )
    return Entry(entry.run, part, kept)
