import subprocess
import sys

import numpy as np
import pytest
import timm
from PIL import Image
from training_jobs import train

import crackbench
from crackbench import load_model

SCRIPT = """
import sys
import numpy as np
from mmseg.apis import inference_model, init_model

for name in sys.argv[1:]:
    model = init_model(f"{name}/config.py", f"{name}/weights.pth", "cpu")
    result = inference_model(model, "photo.png")
    assert inference_model(model, "odd.png").pred_sem_seg.shape == (70, 45)
    np.savez(name, scores=result.seg_logits.data[0], mask=result.pred_sem_seg.data[0],
             ours="crackbench" in sys.modules)
"""
STOCK = {
    "unet": {
        "model.backbone.base_channels": 4,
        "model.decode_head.in_channels": 4,
        "model.decode_head.channels": 4,
    },
    "pidnet_s": {"model.backbone.channels": 4, "model.decode_head.in_channels": 16},
}
OURS = {
    "hairline_tiny": {"close_ups": False},
    "unet_r18": {"model.backbone.model_name": "test_vit"},
}


@pytest.fixture(scope="module")
def exported(small_set, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mmseg")
    options = dict(data=small_set, steps=1, runs=folder / "runs", test=False)
    create = timm.create_model
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timm, "create_model", lambda name, pretrained, **more: create(name, **more))
        for name, settings in (STOCK | OURS).items():
            crackbench.run(name, overrides={"crop_size": 64, "batch_size": 2} | settings, **options)
    train(folder, small_set, "Sides", output=2, steps=1, test=False)
    names = [*STOCK, *OURS, "Sides", "hairline"]
    for name in names:
        crackbench.export(name, folder / name, format="mmseg", runs=folder / "runs")
    photo = Image.open(next((small_set / "test_img").iterdir()))
    photo.resize((64, 64)).save(folder / "photo.png")
    photo.resize((45, 70)).save(folder / "odd.png")
    subprocess.run([sys.executable, "-c", SCRIPT, *names], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("name", [*STOCK, *OURS, "Sides", "hairline"])
def test_mmsegmentations_own_inference_gives_our_scores_and_threshold(name, exported):
    theirs, model = np.load(exported / f"{name}.npz"), load_model(name, runs=exported / "runs")
    ours = model.network(np.array(Image.open(exported / "photo.png").convert("RGB")))
    errors = np.abs(theirs["scores"] - ours)
    # The shipped file runs its transformer in 8 bits, which moves some pixels of an outline.
    assert errors.mean() < 0.01 if name == "hairline" else errors.max() < 1e-3
    assert np.array_equal(theirs["mask"], theirs["scores"] > model.post_processing.threshold)
    assert theirs["ours"] == (name not in STOCK)
    assert str(exported) not in (exported / name / "config.py").read_text("utf-8")
