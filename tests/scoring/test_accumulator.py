import numpy as np
import pytest
import torch
from scored_files import bar, haloed
from torchmetrics.classification import BinaryF1Score

from crackbench import Accumulator, CrackbenchError, score

LABELS = np.stack([bar(4), bar(4, 30)])
MASKS = np.stack([bar(8), bar(4, 30)])
LOGITS = torch.from_numpy(np.where(MASKS, 2.5, -1.5))
CLASSES = torch.stack([-LOGITS, LOGITS], dim=1)


@pytest.mark.parametrize(
    "prediction",
    [
        MASKS,
        MASKS.astype(np.uint8) * 255,
        MASKS[..., None].repeat(3, -1).astype(np.uint8) * 255,
        list(MASKS),
        MASKS.astype(int).tolist(),
        torch.from_numpy(MASKS).long(),
        torch.from_numpy(MASKS).float()[:, None],
        LOGITS,
        LOGITS.sigmoid().bfloat16()[:, None].requires_grad_(),
        CLASSES,
        CLASSES.softmax(1),
        list(CLASSES),
    ],
    ids=lambda _: "",
)
@pytest.mark.parametrize(
    "label",
    [LABELS, list(LABELS), torch.from_numpy(np.stack([~LABELS, LABELS], 1)).float()],
    ids=["batch", "list", "one-hot"],
)
def test_every_form_of_a_batch_scores_alike(prediction, label):
    assert score(prediction, label, metrics="iou").column("iou") == [0.5, 1]


@pytest.mark.parametrize("prediction", [CLASSES[0], CLASSES[:1], LOGITS[:1], LOGITS[0]])
@pytest.mark.parametrize("label", [LABELS[0], LABELS[:1], LABELS[:1, None], LABELS[0, ..., None]])
def test_a_last_batch_of_one_is_one_image(prediction, label):
    assert score(prediction, label, metrics="iou").column("iou") == [0.5]


def test_a_list_may_mix_sizes():
    assert score([bar(8), bar(4).T], [bar(4), bar(4).T], metrics="iou").column("iou") == [0.5, 1]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_ones_are_crack_even_where_they_fill_the_image(dtype):
    predictions = np.stack([np.ones_like(bar(4)), bar(0)]).astype(dtype)
    assert score(predictions, LABELS, metrics="recall").column("recall") == [1, 0]


def test_pictures_are_read_as_a_set():
    faint = bar(4).astype(np.uint8) * 3
    predictions = [np.rint(haloed(20) * 255).astype(np.uint8), faint]
    assert score(predictions, [bar(4), bar(0)], metrics="iou").column("iou") == [0.5, 1]


def test_batches_add_up_to_what_torchmetrics_gives():
    generator = torch.Generator().manual_seed(0)
    ours, theirs = Accumulator("f1", threshold=0.3), BinaryF1Score(0.3)
    for size in (3, 2, 1):
        probabilities = torch.rand(size, 1, 16, 16, generator=generator)
        labels = (torch.rand(size, 1, 16, 16, generator=generator) < probabilities).long()
        ours.update(probabilities, labels)
        theirs.update(probabilities, labels)
    assert len(ours) == 6
    assert ours.compute() == {"f1": pytest.approx(theirs.compute().item())}


def test_compute_keeps_the_images_and_reset_forgets_them():
    accumulator = Accumulator(["iou", "true_width"], mm_per_px=0.5)
    accumulator.update(bar(8), bar(4), names="first")
    assert accumulator.compute() == pytest.approx({"iou": 0.5, "true_width": 2}, abs=0.05)
    accumulator.update(bar(4), bar(4))
    assert accumulator.compute()["iou"] == 0.75
    assert accumulator.scores().names == ["first", "1"]
    accumulator.reset()
    assert accumulator.compute() == {"iou": None, "true_width": None}


@pytest.mark.parametrize(
    ("prediction", "cause"),
    [
        ([bar(4), bar(4).T], "transpose"),
        ([bar(4)] * 3, "number of predictions is 3"),
        (bar(4), "number of predictions is 1"),
        ([bar(4), bar(4) * np.nan], "NaN"),
        ([bar(4), None], "holds no image"),
        (np.zeros((2, 5, 64, 120), np.float32), "not one image"),
    ],
)
def test_a_bad_batch_is_refused_whole(prediction, cause):
    accumulator = Accumulator("iou")
    with pytest.raises(CrackbenchError, match=cause):
        accumulator.update(prediction, LABELS)
    assert (len(accumulator), accumulator.compute()) == (0, {"iou": None})
