"""Reading, checking and splitting one set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from crackbench.data.checks.copies import similar
from crackbench.data.checks.fit import misfits, unturned
from crackbench.data.checks.leaks import Seen, copies_to_drop, report_shared_sources
from crackbench.data.checks.scan import scan_pair
from crackbench.data.dataset import Dataset, Sample
from crackbench.data.splits import SHARE_OF_TRAINING, SHARES, connected, equal, hold_out
from crackbench.discovery.contents import Contents
from crackbench.discovery.encoding import MOST_CRACK
from crackbench.discovery.findings import Findings
from crackbench.discovery.labels import crack_drawings, crack_masks, report_shapes
from crackbench.discovery.layout import Entry, pair_up
from crackbench.discovery.sources import source_photos
from crackbench.discovery.words import SPLITS
from crackbench.errors import CrackbenchError
from crackbench.io.files import GENERATED_MARKER, count, read_each, some
from crackbench.io.photos import distinct_names

MOST_INVERTED = 0.1  # a few close-ups may be mostly crack; more are masks of another convention


@dataclass
class CheckedSet:
    """A set whose photos can still be compared with those of other sets."""

    root: Path
    findings: Findings
    encoding: str
    items: list[Seen]
    dropped: list[Sample]

    def drop(self, indices: set[int]) -> None:
        """Take some items out of the set."""
        self.dropped += [self.items[index].sample for index in sorted(indices)]
        self.items = [item for index, item in enumerate(self.items) if index not in indices]

    def dataset(self) -> Dataset:
        """Return the set's record."""
        splits = []
        for split in SPLITS:
            samples = [item.sample for item in self.items if item.sample.split == split]
            if len({sample.name.casefold() for sample in samples}) < len(samples):
                names = distinct_names({sample.photo: sample.name for sample in samples})
                samples = [replace(sample, name=names[sample.photo]) for sample in samples]
            splits.append(tuple(samples))
        train, val, test = splits
        generated = (self.root / GENERATED_MARKER).is_file()
        return Dataset(
            *(self.findings.name, self.root, generated, train, val, test),
            *(tuple(self.dropped), self.encoding, tuple(self.findings.problems)),
        )


def read_set(
    contents: Contents, findings: Findings, crack_value: str | None, *, strict: bool = True
) -> CheckedSet:
    """Return a set with all three splits, as far as it has the images for them."""
    entries = pair_up(contents, findings, crack_value)
    return split_entries(contents, entries, findings, crack_value, strict=strict)


def split_entries(
    contents: Contents,
    entries: Sequence[Entry],
    findings: Findings,
    crack_value: str | None,
    *,
    strict: bool = True,
) -> CheckedSet:
    """Check a set's pairs, keep its own splits, and make those that it lacks."""
    own = {entry.split for entry in entries}
    if None in own and len(own) > 1:
        outside = sum(entry.split is None for entry in entries)
        findings.note(f"{count(outside, 'pair')} in no split's folder, used for training")
    checked = _check(contents, entries, findings, crack_value, strict)
    links = similar([item.likeness for item in checked.items])
    dropped = copies_to_drop(checked.items, links, {findings.name: findings})
    report_shared_sources([item.sample for item in checked.items], findings)

    lacking = [split for split in SHARES if split not in own]
    shares = SHARES if len(lacking) == 2 else dict.fromkeys(lacking, SHARE_OF_TRAINING)
    pool = [i for i, item in enumerate(checked.items) if item.sample.split == "train"]
    pool = [index for index in pool if index not in dropped]
    if shares and pool:
        _hold_out(checked, pool, links, shares)
    checked.drop(dropped)
    sizes = {split: sum(item.sample.split == split for item in checked.items) for split in SPLITS}
    how = "its own split" if not (shares and pool) else "split 7:2:1"
    if len(shares) == 1 and pool:
        how = f"its own split, with {lacking[0]} taken from train"
    findings.note(f"{', '.join(f'{size} {split}' for split, size in sizes.items())} ({how})")
    val = [item.sample for item in checked.items if item.sample.split == "val"]
    if not any(sample.crack_pixels for sample in val):
        mend = "No threshold can be chosen on them; list some with cracks in val.txt."
        findings.problem(
            "empty_val", "no crack in {validation image}", (s.photo for s in val), mend
        )
    return checked


def read_test_set(
    contents: Contents, findings: Findings, crack_value: str | None, *, strict: bool = True
) -> CheckedSet:
    """Return a set's own test images, or all of them if it has none."""
    entries = pair_up(contents, findings, crack_value)
    own = [entry for entry in entries if entry.split == "test"]
    tested = own or [replace(entry, split="test") for entry in entries]
    checked = _check(contents, tested, findings, crack_value, strict)
    findings.note(f"{len(tested)} test ({'its own split' if own else 'all of its images'})")
    return checked


def _hold_out(
    checked: CheckedSet, pool: list[int], links: list[tuple[int, int]], shares: dict[str, float]
) -> None:
    items = [checked.items[index] for index in pool]
    position = {index: at for at, index in enumerate(pool)}
    family = {i: n for n, group in enumerate(connected(len(checked.items), links)) for i in group}
    alike = equal(family[index] for index in position)
    tiles = equal(item.sample.source for item in items)
    groups = connected(len(pool), alike + tiles)
    if len(groups) <= len(shares):
        apart = connected(len(pool), equal(item.likeness.digest for item in items))
        if len(apart) > len(groups):
            what = "too few source photos to keep each in one split"
            sources = sorted({item.sample.source for item in items})
            checked.findings.problem("few_sources", what, sources, "Scores will flatter a model.")
            groups = apart
    splits = hold_out([item.sample.name for item in items], groups, shares)
    for index, item, split in zip(pool, items, splits, strict=True):
        if split != "train":
            checked.items[index] = Seen(replace(item.sample, split=split), item.likeness)


def _check(
    contents: Contents,
    entries: Sequence[Entry],
    findings: Findings,
    crack_value: str | None,
    strict: bool,
) -> CheckedSet:
    """Decode every pair once, and decide the encoding from what that finds."""
    drawings, drawn = crack_drawings([entry.label for entry in entries], crack_value, strict=strict)
    scans = read_each(
        lambda entry: scan_pair(entry.photo.path, entry.label, drawings.get(entry.label)),
        entries,
        f"Checking {findings.name}",
    )
    if turned := unturned([s.darkness for s in scans], [s.darkness_as_stored for s in scans]):
        raise CrackbenchError(
            f"The labels of {some(entries[index].photo.path for index in turned)} lie on the crack "
            "only if the turn in the photo's EXIF is ignored. Turn the labels to match the upright "
            "photos, or remove the photos' EXIF orientation."
        )
    censuses = {
        entry.label: scan.census
        for entry, scan in zip(entries, scans, strict=True)
        if scan.census and entry.label not in drawings
    }
    masks, painted = crack_masks(
        censuses, crack_value, strict=strict and not drawings, class_names=contents.class_names
    )
    encoding = "; ".join(painted + drawn)
    findings.note(f"{count(len(entries), 'pair')}; {encoding}")

    items = []
    sources = source_photos([entry.name for entry in entries])
    for entry, scan, source in zip(entries, scans, sources, strict=True):
        mask = masks.get(entry.label)
        assert scan.census
        area = mask.encoding.crack_pixels(scan.census) if mask else scan.census.values().get(1, 0)
        digest = sha256(scan.likeness.digest + scan.label_digest + str(area).encode()).hexdigest()
        sample = Sample(
            *(findings.name, entry.split or "train", entry.name, source, entry.photo.path),
            *(scan.size, area, mask or drawings[entry.label], digest[:32]),
        )
        items.append(Seen(sample, scan.likeness))
    report_shapes(drawings.values(), findings)
    _report_labels([item.sample for item in items], [scan.darkness for scan in scans], findings)
    return CheckedSet(contents.root, findings, encoding, items, [])


def _report_labels(
    samples: list[Sample], darknesses: list[float | None], findings: Findings
) -> None:
    # One COCO file labels every photo, so its name alone would not say which is meant.
    uses = Counter(sample.label_path for sample in samples)
    paths = [s.label_path if uses[s.label_path] == 1 else s.photo for s in samples]
    full = [
        path
        for path, sample in zip(paths, samples, strict=True)
        if sample.crack_pixels > MOST_CRACK * sample.size[0] * sample.size[1]
    ]
    mend = "If they are inverted, save them as the others are, or give them as a set of their own."
    if len(full) > max(1, MOST_INVERTED * len(samples)):
        raise CrackbenchError(
            f"{some(full)} are mostly crack, unlike the set's other labels. {mend}"
        )
    findings.problem("mostly_crack", "mostly crack in {label}", full, mend)
    pairs = zip(samples, darknesses, strict=True)
    unfit = misfits([darkness if sample.crack_pixels else None for sample, darkness in pairs])
    findings.problem(
        "mismatch",
        "the photo seems not to match {label}, being no darker under the crack than beside it",
        paths if unfit is None else (paths[index] for index in unfit),
        "Look for swapped, shifted or flipped labels.",
    )
