"""The signs that a row may carry, and the sentences that explain a table."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from crackbench.io.files import count
from crackbench.metrics import Metric
from crackbench.ranking import SPARSE, Board, Row
from crackbench.report.board import cells
from crackbench.report.metric_names import best_threshold_note, listed, name

TIED, THIN, RANDOM, UNKNOWN_START, FIXED, UNKNOWN_THRESHOLD = "=", "!", "*", "?", "‡", "§"
TEST = "paired test at 5%, corrected for all pairs"
ONE_SEED = "With one seed, a verdict is about these weights and not about the method."
WEIGHT_NOTE = (
    "Rank (weighted score in %) under each pair of weights on ECWI/TCRE; the paper's is 0.4/0.6. "
    "It covers only the images with paired tips, and does not penalise missed cracks."
)
THRESHOLD_SIGNS = {"given": FIXED, "default": FIXED, "unknown": UNKNOWN_THRESHOLD}
SHARED_THRESHOLDS = {
    FIXED: "Thresholds were fixed, and not chosen on validation images.",
    UNKNOWN_THRESHOLD: "How the thresholds were chosen is unknown.",
}


def method_marks(rows: Sequence[Row]) -> list[str]:
    """Return the signs for how each row was made. Thresholds are marked only where they differ."""
    starts, differ = {False: RANDOM, None: UNKNOWN_START}, shared_threshold_sign(rows) is None
    return [
        starts.get(row.info.pretrained, "") * bool(row.info.steps)
        + THRESHOLD_SIGNS.get(row.threshold_from, "") * differ
        for row in rows
    ]


def board_marks(board: Board, by: Metric) -> list[str]:
    """Return each row's signs: those of its score, and those for how it was made."""
    return [
        TIED * bool(row.tied_with_leader) + THIN * row.is_sparse(by.name) + method
        for row, method in zip(board.rows, method_marks(board.rows), strict=True)
    ]


def signs(used: Sequence[str], by: Metric, paper: bool = False) -> dict[str, str]:
    """Return the meanings of the signs that some rows carry."""
    meanings = {
        TIED: "Not significantly different from the best" + f" ({TEST})" * paper + ".",
        THIN: f"{name(by, paper)} is undefined on over {1 - SPARSE:.0%} of the images.",
        RANDOM: "Trained from random weights.",
        UNKNOWN_START: "Unknown whether pretrained.",
        FIXED: "Threshold not chosen on validation images.",
        UNKNOWN_THRESHOLD: "Unknown how the threshold was chosen.",
    }
    return {sign: meaning for sign, meaning in meanings.items() if sign in "".join(used)}


def shared_threshold_sign(rows: Sequence[Row]) -> str | None:
    """Return the sign, perhaps empty, that every row's threshold would get, if there is one."""
    kinds = {THRESHOLD_SIGNS.get(row.threshold_from, "") for row in rows}
    return kinds.pop() if len(kinds) == 1 else None


def threshold_note(rows: Sequence[Row]) -> str:
    """Return how the thresholds were chosen, as far as the signs do not say it."""
    shared, sources = shared_threshold_sign(rows), {row.threshold_from for row in rows}
    if shared:
        return SHARED_THRESHOLDS[shared]
    ways = {"validation": "were chosen on validation images", "model": "came with the weights"}
    used = " or ".join(way for source, way in ways.items() if source in sources)
    return used and f"{'Unmarked thresholds' if shared is None else 'Thresholds'} {used}."


def verdict(board: Board, by: Metric, paper: bool = False) -> str:
    """Return what the test makes of the order, where the sign for a tie does not say it."""
    leader, *others = board.rows
    if leader.metrics[by.name] is None:
        return f"No model has a score for {name(by, paper)}."
    tested = [row for row in others if row.p is not None]
    if others and not tested:
        return "There are too few source photos to test the order."
    untested = len(others) - len(tested)
    lines = {
        ahead_note(paper): tested and not any(row.tied_with_leader for row in tested),
        f"{count(untested, 'row')} had too few scores to test.": untested,
    }
    return " ".join(line for line, applies in lines.items() if applies)


def ahead_note(paper: bool) -> str:
    """Return that no row is tied with the best."""
    return "The best row is significantly ahead of every tested row" + f" ({TEST})" * paper + "."


def lead(board: Board, by: Metric) -> str:
    """Return the verdict as it reads beside the leader's name."""
    tied = [row.label for row in board.rows if row.tied_with_leader]
    names = listed(tied if len(tied) <= 3 else [*tied[:2], f"{len(tied) - 2} more"])
    return f"Not significantly ahead of {names}. " * bool(tied) + verdict(board, by)


def deviation_note(rows: Sequence[Row]) -> str:
    """Return what the rows' deviations are taken over, or nothing if they have none."""
    folded = []
    for row in (row for row in rows if row.info.folds):
        done = min(map(len, row.by_seed))
        of = f"{done} of " * (done != row.info.folds)
        seeds = f" × {len(row.by_seed)} seeds" * bool(row.by_seed[1:])
        folded.append(f"{row.label} ({of}{row.info.folds} folds{seeds})")
    over = ["seeds"] * any(row.entries[1:] and not row.info.folds for row in rows)
    over += [f"folds for {', '.join(dict.fromkeys(folded))}"] * bool(folded)
    return f"± is the standard deviation over {', and over '.join(over)}." if over else ""


def training_note(rows: Sequence[Row]) -> str:
    """Return the rows' seeds, training sets and steps, for a caption."""

    def span(numbers: Collection[int], noun: str) -> str:
        low, high = min(numbers), max(numbers)
        return f"{low:,} to " * (low < high) + f"{high:,} {noun}" + "s" * (high != 1)

    groups: dict[tuple[str, bool], list[Row]] = defaultdict(list)
    for row in (row for row in rows if row.info.training_sets):
        groups[cells.trained_on(row), bool(row.steps)].append(row)
    sentences = [f"Each model has {span({len(row.by_seed) for row in rows}, 'seed')}."]
    for (sets, has_steps), own in groups.items():
        names = list(dict.fromkeys(row.label for row in own))
        subject = "Each" if len(own) == len(rows) else listed(names)
        verb = "were" if names[1:] and len(own) < len(rows) else "was"
        length = f" for {span([row.steps or 0 for row in own], 'step')}" * has_steps
        sentences.append(f"{subject} {verb} trained on {sets}{length}.")
    return " ".join(sentences)


def board_notes(
    board: Board, by: Metric, columns: Collection[str], *, paper: bool, brief: bool
) -> list[str]:
    """Return what a reader needs to know of a board's verdict and of these columns."""
    rows, records = board.rows, board.rows[0].records
    metrics = [records[column] for column in columns if column in records]
    seeds = {len(row.entries) for row in rows}
    devices = {row.info.device for row in rows if row.megapixels_per_second}
    weighted = "The weighted score" if paper else "weighted"
    tied = any(row.tied_with_leader for row in rows)
    lines = {
        verdict(board, by, paper): True,
        ONE_SEED: 1 in seeds and len(rows) > 1 and not paper,
        "With fewer than three seeds, only large differences show.": (
            2 in seeds and tied and not brief
        ),
        deviation_note(rows): not brief,
        f"{weighted} covers only the images that have both ECWI and TCRE.": (
            "weighted" in columns
            and any(row.counts["weighted"] < row.counts.get("ecwi", 0) for row in rows)
        ),
        best_threshold_note(metrics, paper): True,
        "The speeds come from different devices.": "speed" in columns and len(devices) > 1,
        threshold_note(rows): not brief or shared_threshold_sign(rows),
    }
    return [line for line, applies in lines.items() if line and applies]
