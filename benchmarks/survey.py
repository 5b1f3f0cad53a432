"""A whole photo to its inventory, against mmsegmentation's sliding window with Mobile-D.

    python benchmarks/survey.py PHOTO [--rounds 3]

The stock side goes from the file to a mask through mmsegmentation's own ``predict``, in float32,
with our tile and overlap. Its weights are random, which does not change its time. Each side has a
process of its own, and is timed warm, and also as a whole command.
"""

import argparse
import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import timed


def stock(photo: Path):
    """Return a function that predicts the photo."""
    from crackbench.engine.runtime.quiet import quietly

    with quietly():
        import mmcv
        import torch
        from mmseg.models import SegDataPreProcessor
        from mmseg.structures import SegDataSample

        from crackbench.api.configs import find_config, read_settings
        from crackbench.engine.building import build_model
        from crackbench.inference.tiling import Tiling

        config, tiling = find_config("mobile_d_v5")[1], Tiling()
        settings = read_settings(config)
        size, stride = (tiling.size,) * 2, (tiling.size - tiling.overlap,) * 2
        settings["model"]["test_cfg"] = dict(mode="slide", crop_size=size, stride=stride)
        model = build_model(settings, config, fresh=False).eval()
    ours = model.data_preprocessor
    model.data_preprocessor = SegDataPreProcessor(ours.mean.tolist(), ours.std.tolist())

    def predict():
        image = torch.from_numpy(mmcv.imread(photo, channel_order="rgb")).permute(2, 0, 1)
        shape = tuple(image.shape[1:])
        sample = SegDataSample(metainfo=dict(ori_shape=shape, img_shape=shape))
        with torch.no_grad():  # contiguous, as PackSegInputs hands it on
            model.test_step(dict(inputs=[image.contiguous()], data_samples=[sample]))

    return predict


def ours(photo: Path, model: str, outputs: bool):
    """Return a function that measures the photo, and may write all of its outputs."""
    import crackbench

    def measure():
        with tempfile.TemporaryDirectory() as folder:
            out = folder if outputs else None
            crackbench.measure(photo, model=model, mm_per_px=0.05, limits=0.3, out=out)

    return measure


def main() -> None:
    """Print each side's times, and how many times as fast as stock it is."""
    sides = {"Stock": stock}
    for model in ("hairline", "hairline_tiny.open"):
        sides[f"`{model}`, to the inventory"] = partial(ours, model=model, outputs=False)
        sides[f"`{model}`, with every output"] = partial(ours, model=model, outputs=True)
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("photo", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", choices=sides, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        work, seconds = sides[given.side](given.photo), []
        for _ in range(given.rounds):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        print(json.dumps(seconds))
        return
    print("| | Warm | Ratio | First, with start-up | Ratio | Peak memory |\n|---|" + "--:|" * 5)
    rows = []
    for side in sides:
        command = [sys.executable, __file__, given.photo, f"--rounds={given.rounds}"]
        cost = timed([*command, f"--side={side}"])
        seconds = json.loads(cost.output)
        rows.append((min(seconds), cost.seconds - sum(seconds[1:])))
        cells = (f"{b:.2f} s | {a / b:.1f}" for a, b in zip(rows[0], rows[-1], strict=True))
        print(f"| {side} | {' | '.join(cells)} | {cost.megabytes:,.0f} MB |")


if __name__ == "__main__":
    main()
