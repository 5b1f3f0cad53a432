"""Random sequences of what people do to a survey, against a plain model of what they entered."""

import csv
import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from scored_files import save
from surveyed_files import concrete, rows_of, stroke

import crackbench
from crackbench.inspection import surveying, surveyor
from crackbench.inspection.corrections import EditLog, Entry, Gauge, Identity, Note, Reject, Undo
from crackbench.inspection.outputs import files

SHAPE, ROWS = (130, 200), (20, 50, 80)  # each photo has a level crack in each of these rows
TABLE, LOG = Path("survey/review.csv"), Path("survey/edits.jsonl")


def level(y):
    return stroke(5, (20, y), (120, y), SHAPE)


class Killed(BaseException):
    pass


class Engineer:
    """Acts on a survey, and keeps what was entered as (photo, kind, row, value)."""

    def __init__(self, seed, monkeypatch):
        self.rng, self.monkeypatch = random.Random(seed), monkeypatch
        self.names, self.entered, self.undoable, self.ids = dict(enumerate("abc")), set(), [], {}
        Path("photos").mkdir()
        for photo, name in self.names.items():
            mask = np.any([level(y) for y in ROWS], axis=0)
            save(Path(f"photos/{name}.png"), concrete(mask, photo))
        survey = crackbench.measure("photos", out="survey", mm_per_px=0.05, limits=0.3)
        self.identities = [Identity(p.name, p.sha256, p.pixels) for p in survey.photos]
        self.letters = [photo.id for photo in survey.photos]
        self.last_names = dict(self.names)

    def something_new(self):
        """Return a correction of a kind that its crack does not have yet."""
        while True:
            kind = self.rng.choice(["reject", "gauge_mm", "note"])
            own = self.rng.randrange(3), kind, self.rng.choice(ROWS)
            if own not in {each[:3] for each in self.entered}:
                values = dict(reject="x", gauge_mm=self.rng.randrange(40, 99) / 100)
                return *own, values.get(kind, f"note {self.rng.random()}")

    def edit(self):
        photo, kind, y, value = new = self.something_new()
        edit = Reject((((17, y), (123, y)),))
        edit = edit if kind == "reject" else (Note if kind == "note" else Gauge)((40, y), value)
        EditLog(Path("survey")).append([entry := Entry.of(self.identities[photo], edit)])
        self.entered.add(new)
        self.undoable.append((entry, new))

    def undo(self):
        if self.undoable:
            entry, old = self.undoable.pop(self.rng.randrange(len(self.undoable)))
            EditLog(Path("survey")).append([Entry.of(entry.identity, Undo(entry.id))])
            self.entered.remove(old)

    def fill_table(self):
        photo, kind, y, value = new = self.something_new()
        rows = rows_of(TABLE) if TABLE.exists() else []
        own = (r for r in rows if r["id"].startswith(self.letters[photo]) and r["y"] == str(y))
        row = next((r for r in own if int(r["length_px"]) > 50), None)
        if row and not (kind != "note" and (row["reject"] or row["gauge_mm"])):
            row[kind] = value
            with TABLE.open("w", newline="") as file:
                (writer := csv.DictWriter(file, row)).writeheader()
                writer.writerows(rows)
            self.entered.add(new)

    def new_table(self):
        self.rerun()
        TABLE.unlink()

    def paint(self):
        photo, x = self.rng.randrange(3), self.rng.choice([150, 180])
        if (path := Path(f"survey/masks/{self.last_names.get(photo)}.png")).exists():
            save(path, (np.array(Image.open(path)) > 0) | stroke(5, (x, 15), (x, 115), SHAPE))
            self.entered.add((photo, "paint", x, True))

    def rename(self):
        for photo, name in self.names.items():
            Path(f"photos/{name}.png").rename(f"photos/_{photo}.png")
        self.names = dict(enumerate(self.rng.sample("abcd", 3)))
        for photo, name in self.names.items():
            Path(f"photos/_{photo}.png").rename(f"photos/{name}.png")

    def caption(self):
        path = Path(f"photos/{self.names[self.rng.randrange(3)]}.png")
        (text := PngInfo()).add_text("Description", str(self.rng.random()))
        Image.open(path).copy().save(path, pnginfo=text)

    def kill(self):
        """Stop a run just before one of its changes to the disk."""
        left = iter(range(int(self.rng.expovariate(1 / 15)), -1, -1))

        def mortal(change):
            def call(*arguments, **options):
                if not next(left, 0):
                    raise Killed
                return change(*arguments, **options)

            return call

        with self.monkeypatch.context() as patch, suppress(Killed):
            for name in ("replace", "unlink", "fsync"):
                patch.setattr(os, name, mortal(getattr(os, name)))
            crackbench.measure("survey")
        self.last_names = {}  # it is not known whose masks are there now

    def lose_the_log(self):
        if LOG.exists() and LOG.read_bytes() and self.undoable:
            whole = LOG.read_bytes()
            LOG.unlink()
            with pytest.raises(crackbench.CrackbenchError, match=r"edits\.jsonl lacks"):
                crackbench.measure("survey", overwrite=True)
            LOG.write_bytes(whole)

    def lose_a_photo(self):
        if self.entered:
            path = Path(f"photos/{self.names[self.rng.choice(sorted(self.entered))[0]]}.png")
            path.rename("away.png")
            with pytest.raises(crackbench.CrackbenchError, match="no photo now has those pixels"):
                crackbench.measure("survey", overwrite=True)
            Path("away.png").rename(path)

    def rerun(self):
        options = self.rng.choice([{}, {"overwrite": True}, {"model": str(self.rng.random())}])
        crackbench.measure("survey", **options)
        self.last_names, shown = dict(self.names), set()
        by_name = {photo.name: photo for photo in crackbench.read_survey("survey").photos}
        for photo, name in self.names.items():
            record = by_name[name]
            shown |= {(photo, "reject", round(c.judged_at.y), "x") for c in record.rejected}
            for crack in (*record.cracks, *record.rejected):
                x, y = round(crack.judged_at.x), round(crack.judged_at.y)
                shown |= {(photo, "gauge_mm", y, crack.gauge_mm)} if crack.gauge_mm else set()
                shown |= {(photo, "note", y, crack.note)} if crack.note else set()
                if crack.added and not crack.only_gauged:
                    shown.add((photo, "paint", x, True))
                elif not crack.added:
                    assert self.ids.setdefault((photo, y), crack.id) == crack.id
            if any(each[:2] == (photo, "gauge_mm") for each in self.entered):
                assert record.verdict == "over"
        assert shown == self.entered
        in_csv = {row["gauge_mm"] for row in rows_of(Path("survey/cracks.csv"))} - {""}
        assert in_csv == {str(each[3]) for each in self.entered if each[1] == "gauge_mm"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEQUENCES", 8))))
def test_all_that_was_entered_is_in_the_outputs(seed, command, monkeypatch):
    def tables(survey, drawn, logo):  # the report and the drawings are slow, and have their tests
        each = files.summary_files(survey, drawn, logo)
        return [next(each) for _ in ("inventory.json", "cracks.csv")]

    monkeypatch.setattr(surveying, "summary_files", tables)
    monkeypatch.setattr(surveyor, "draw", lambda photo, *_: {"svg": photo.name.encode()})
    engineer = Engineer(seed, monkeypatch)
    steps = dict(edit=3, undo=1, fill_table=4, new_table=1, paint=2, rename=2, caption=1, kill=3)
    steps |= dict(lose_the_log=1, lose_a_photo=1, rerun=3)
    for step in (*engineer.rng.choices(list(steps), list(steps.values()), k=30), "rerun"):
        getattr(engineer, step)()
