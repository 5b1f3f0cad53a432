"""A table of text, before it is given a format."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Table:
    """What is printed.

    Attributes:
        caption: What it is of.
        head: The columns' names.
        body: The cells, a row at a time.
        sides: ``l`` or ``r`` for each column.
        notes: Sentences that explain it.
        name_columns: How many columns at the left say which row it is.
        marks: The signs that each row carries, if any row may.
        signs: What each of those means.
        label: What a paper refers to it by. By default, its caption.
        best: The row and column of each cell that is the best in its column.
        higher: The columns in which higher is better.
    """

    caption: str
    head: list[str]
    body: list[list[str]]
    sides: str
    notes: list[str]
    name_columns: int = 0
    marks: list[str] = field(default_factory=list)
    signs: dict[str, str] = field(default_factory=dict)
    label: str = ""
    best: set[tuple[int, int]] = field(default_factory=set)
    higher: set[int] = field(default_factory=set)

    def add(
        self,
        head: str,
        texts: Sequence[str],
        values: Sequence[float | None] = (),
        higher_is_better: bool | None = None,
        side: str = "r",
    ) -> None:
        """Add a column. The best of its ``values`` is noted if it has a direction and several."""
        column = len(self.head)
        self.head.append(head)
        self.sides += side
        for line, text in zip(self.body, texts, strict=True):
            line.append(text)
        known = [value for value in values if value is not None]
        if higher_is_better is not None and known[1:]:
            best = max(known) if higher_is_better else min(known)
            self.best |= {(row, column) for row, value in enumerate(values) if value == best}
        if higher_is_better:
            self.higher.add(column)

    def marked_body(self) -> list[list[str]]:
        """Return the cells, with each row's signs in its first."""
        lines = zip(self.body, self.marks or [""] * len(self.body), strict=True)
        return [[f"{first}  {marks}" if marks else first, *rest] for (first, *rest), marks in lines]

    def all_notes(self) -> list[str]:
        """Return the signs' meanings, and then the notes."""
        return [*(f"{sign} {meaning}" for sign, meaning in self.signs.items()), *self.notes]
