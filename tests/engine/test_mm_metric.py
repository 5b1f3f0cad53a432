import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from mmengine import Config
from mmengine.runner import Runner
from PIL import Image
from scored_files import bar, haloed, save

from crackbench import CrackbenchError
from crackbench.engine.mm_metric import CrackMetric

STOCK_CONFIG = """
default_scope = "mmseg"
log_level = "ERROR"
model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(type="SegDataPreProcessor", mean=[0] * 3, std=[255] * 3, size_divisor=8),
    backbone=dict(type="UNet", base_channels=4, num_stages=1, strides=[1], enc_num_convs=[1],
                  dec_num_convs=[], downsamples=[], enc_dilations=[1], dec_dilations=[],
                  norm_cfg=None),
    decode_head=dict(type="FCNHead", in_channels=4, channels=4, num_convs=0, concat_input=False,
                     num_classes=2, out_channels={channels}, threshold=0.5),
    test_cfg=dict(mode="whole"),
)
val_dataloader = dict(
    batch_size=2,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="BaseSegDataset", data_root={root!r}, img_suffix=".png",
        data_prefix=dict(img_path="photos", seg_map_path="labels"),
        metainfo=dict(classes=["background", "crack"], palette=[[0] * 3, [255] * 3]),
        pipeline=[dict(type=step) for step in ("LoadImageFromFile", "LoadAnnotations",
                                               "PackSegInputs")],
    ),
)
val_cfg = dict(type="ValLoop")
val_evaluator = dict(type="IoUMetric")
"""
ONE_LINE = (
    'val_evaluator = [dict(type="IoUMetric"), dict(type="crackbench.engine.mm_metric.CrackMetric")]'
)


@pytest.mark.parametrize("channels", [1, 2])
def test_one_line_adds_it_to_a_stock_mmsegmentation_config(tmp_path, channels):
    (tmp_path / "labels").mkdir()
    for index, width in enumerate((4, 6, 8)):
        photo, label = bar(width), bar(4).astype(np.uint8)
        photo[50:55, 40:80], label[48:57, 38:82] = True, 255
        save(tmp_path / "photos" / f"{index}.png", photo)
        Image.fromarray(label).save(tmp_path / "labels" / f"{index}.png")
    (tmp_path / "stock.py").write_text(STOCK_CONFIG.format(channels=channels, root=str(tmp_path)))
    (tmp_path / "mine.py").write_text(f'_base_ = "stock.py"\n{ONE_LINE}\n')
    config = Config.fromfile(tmp_path / "mine.py")
    config.work_dir = str(tmp_path / "work")
    runner = Runner.from_cfg(config)
    # A network that calls every bright pixel crack.
    first, *_, last = (m for m in runner.model.modules() if isinstance(m, torch.nn.Conv2d))
    with torch.no_grad():
        for parameter in runner.model.parameters():
            parameter.zero_()
        first.weight[0, 0, 1, 1], last.weight[-1, 0], last.bias[-1] = 1, 8, -4

    figures = runner.val()
    assert figures["crack/iou"] == pytest.approx(np.mean([1, 4 / 6, 4 / 8]))
    assert figures["crack/ecwi"] == pytest.approx(50, abs=2)
    assert "mIoU" in figures


def evaluate(label, classes, logits=None, names=(), **settings):
    metric = CrackMetric(**settings)
    metric.dataset_meta = {"classes": names}
    planes = {"gt_sem_seg": label[None], "pred_sem_seg": classes[None], "seg_logits": logits}
    sample = {key: {"data": torch.tensor(v)} for key, v in planes.items() if v is not None}
    metric.process(None, [sample])
    return metric.evaluate(1)


@pytest.mark.parametrize(
    "settings",
    [
        dict(crack_class=2),
        dict(names=["wall", "joint", "Crack"]),
        dict(names=["wall", "joint", "fissure"], crack_class="fissure"),
    ],
)
def test_the_crack_is_one_class_among_several(settings):
    joint = bar(10, 50)
    assert evaluate(2 * bar(4) + joint, 2 * bar(8) + joint, **settings)["crack/iou"] == 0.5


@pytest.mark.parametrize("crack_class", [None, 3, "crak"])
def test_an_unclear_class_is_refused(crack_class):
    with pytest.raises(CrackbenchError, match="crack_class"):
        evaluate(bar(4), bar(4), names=["wall", "joint", "fissure"], crack_class=crack_class)


@pytest.mark.parametrize("logits", [haloed(20)[None], np.log([1 - haloed(20), haloed(20)])])
def test_a_threshold_cuts_the_probability_of_either_kind_of_head(logits):
    assert evaluate(bar(4), bar(8), logits, threshold=0.7)["crack/iou"] == 1
    assert evaluate(bar(4), bar(8), logits, crack_metrics=["ods"])["crack/ods"] == 1


def test_a_crack_that_runs_into_ignored_padding_has_no_tip_there():
    label = bar(4).astype(int)
    label[:, 80:] = 255
    figures = evaluate(label, bar(4), crack_metrics=["label_tips", "iou"])
    assert figures == {"crack/label_tips": 1, "crack/iou": 1}


def test_an_image_that_is_all_ignored_is_left_out():
    assert math.isnan(evaluate(np.full((64, 120), 255), bar(4))["crack/dice"])


def test_masks_that_mark_cracks_with_the_ignore_label_get_a_warning(monkeypatch):
    warnings = []
    monkeypatch.setattr("mmengine.MMLogger.warning", lambda _, text: warnings.append(text))
    evaluate(255 * bar(4), bar(0))
    assert "blank prediction" in warnings[0]


def test_it_loads_neither_mmsegmentation_nor_the_rest_of_the_engine():
    code = "import sys, crackbench.engine.mm_metric; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mmseg", "mmcv", "timm", "safetensors", "onnxruntime"} & set(loaded)
    assert [name for name in loaded if name.startswith("crackbench.engine.")] == [
        "crackbench.engine.mm_metric"
    ]
