"""What each column of a board means, for the key beside its table."""

from collections.abc import Sequence

from crackbench.ranking import Board

MEANINGS = {
    "crack_error": "From 0, a perfect match, to 100, nothing found. It is 100 less the percentage "
    "of crack that is found, after deductions for false cracks, wrong widths and wrong tips.",
    "ecwi": "Effective crack width index: the mean error of the width along the predicted cracks. "
    "6 px for a crack of 4 px is 50%. It does not charge for a missed crack.",
    "tcre": "Tip curvature radius error: the mean error of the radius of the paired tips. "
    "It does not charge for a missed tip.",
    "tips": "The number of paired tips behind tcre. A true tip is paired with one predicted tip "
    "within 10 px, or more on a wide crack. With few pairs, tcre says little.",
    "weighted": "0.4 ecwi + 0.6 tcre. Only the images that have both count, so it can differ from "
    "that sum of its row.",
    "dice": "From 0 to 1: twice the pixels that prediction and label share, over the sum of their "
    "areas. It is the mean of the images' F1.",
    "ods": "The mean of the images' F1, at the one threshold that is best for these images.",
    "ois": "The mean of the images' F1, each at its own best threshold.",
    "best_f1": "F1 pooled over all pixels, at the threshold that is best for these images.",
    "threshold": "A pixel whose score is above it is crack. It was chosen on validation images, "
    "came with the model, was given by hand, or is the default. For imported masks it is unknown.",
    "seeds": "The number of runs that the row averages.",
    "steps": "The number of training steps.",
    "parameters": "Millions of parameters.",
    "flops": "Billions of operations for one 256 × 256 image.",
    "speed": "Megapixels predicted per second, on the run's own hardware.",
    "trained_on": "The training sets. “outside” marks a model whose training sets are unknown.",
}


def column_key(board: Board, columns: Sequence[str]) -> list[str]:
    """Return the meaning of each column. The first is the one that ranks."""
    records = board.rows[0].records
    first, *others = (
        MEANINGS.get(each) or _sentence(records[each].description) for each in columns
    )
    return [f"{first} Under it is its 95% interval.", *others]


def _sentence(text: str) -> str:
    return text and f"{text.rstrip('.')}."
