"""Trains the shipped models from openly licensed photos, and puts them in the package.

    python scripts/make_weights.py PUBLIC_SETS [--work weights-runs]

PUBLIC_SETS holds the sets of docs/results/models.md. No test image is scored. What has finished
is kept in the work folder, so the command goes on after a stop.
"""

import argparse
import logging
from pathlib import Path
from typing import Any

import onnx
from msgspec import json, structs
from onnx.numpy_helper import from_array, to_array
from open_data.calibrating import calibrate, choose_post_processing
from open_data.sets import Sets, Sources

import crackbench
from crackbench.api.configs import find_config, read_settings
from crackbench.cli.allocator import keep_freed_memory
from crackbench.data.load import load_data, load_set
from crackbench.engine.runtime import quietly
from crackbench.inference import SHIPPED, VIEWS, Metadata, PostProcessing, Shipped, Tiling
from crackbench.runs import WEIGHTS, Ancestor, Run, RunStore, SeenPhotos, TrainingSet

BASE, TINY = SHIPPED["hairline_base.open"], SHIPPED["hairline_tiny.open"]
ROUNDS = ((2_000, 4e-3), (3_300, 3e-3), (5_000, 2.5e-3), (5_000, 2e-3), (1_100, 1e-3))
"""Each round's steps and learning rate."""
TINY_STEPS, TINY_ROUND = 10_000, 4  # whose sets it learns
MOBILE_D, MOBILE_D_STEPS = SHIPPED["mobile_d_v5.open"], 600
POST_PROCESSING = {
    BASE: PostProcessing(threshold=0.3, closing=3, min_area=40, sure=0.565),
    TINY: PostProcessing(threshold=0.3, closing=3, min_area=60, sure=0.57),
}
TERMS = (
    "Apache-2.0, also for paid work. It learned from photos under CC BY 4.0 by Roboflow's "
    "university-bswxt, Supervisely, the SDNET2018 authors and Building Facade Segmentation."
)


def train(config: str, sets: Sets, steps: int, runs: Path, overrides: dict[str, Any]) -> Run:
    """Return a run with its last step's weights, finishing it if need be."""
    if finished := RunStore(runs).read_all()[0]:
        return finished[-1]
    unchosen = dict(threshold=0.5, opening=0, closing=0, min_area=0)
    fixed = {"validations": 1, "close_ups": False, "post_processing": unchosen}
    return crackbench.run(
        config,
        data=sets.labelled,
        negatives=sets.negatives,
        steps=steps,
        overrides=fixed | {"set_weights": sets.weights()} | overrides,
        runs=runs,
        resume=True,
        test=False,
    ).runs[0]


def train_base(sources: Sources, rounds: int = len(ROUNDS)) -> Run:
    """Train in rounds. Each goes on from the last, which also labels and mines photos for it."""
    run = None
    for number, (steps, rate) in enumerate(ROUNDS[:rounds], 1):
        sets = sources.sets(number, run and crackbench.load_model(run.folder))
        overrides = {"optim_wrapper.optimizer.lr": rate, **(_weights_of(run) if run else {})}
        run = train(BASE.config, sets, steps, sources.work / f"base-{number}", overrides)
    return run


def train_tiny(sources: Sources) -> Run:
    """Distil: start from the large model's convolutions, and learn the labels that it gives."""
    base = read_settings(find_config(BASE.config)[1])
    recipe = {key: base[key] for key in ("augmentations", "crop_size", "crops")}
    for key in ("hairline_weight", "loss_decode"):
        recipe[f"model.decode_head.{key}"] = base["model"]["decode_head"][key]
    teacher = train_base(sources, TINY_ROUND - 1)
    sets = sources.sets(TINY_ROUND, crackbench.load_model(teacher.folder))
    return train(
        TINY.config, sets, TINY_STEPS, sources.work / "tiny", recipe | _weights_of(teacher)
    )


def train_mobile_d(sources: Sources) -> Run:
    """Train the paper's model by the paper's recipe, on the last round's sets."""
    teacher = crackbench.load_model(train_base(sources, len(ROUNDS) - 1).folder)
    sets = sources.sets(len(ROUNDS), teacher)
    return train(MOBILE_D.config, sets, MOBILE_D_STEPS, sources.work / "mobile-d", {})


def ship(shipped: Shipped, run: Run, sources: Sources) -> None:
    """Write a model's files in the package."""
    with quietly():
        from crackbench.engine import rebuild_model
        from crackbench.engine.export import export_onnx

        network = rebuild_model(run)

    def write(about: Metadata) -> None:
        with quietly():
            export_onnx(network, about, shipped.file)
        if shipped == MOBILE_D:
            _store_in_16_bits(shipped.file)

    origin = _origin(sources)
    if not (chosen := POST_PROCESSING.get(shipped)):
        chosen = choose_post_processing(crackbench.load_model(run.folder), sources.public)
    tiling = run.metadata().tiling if shipped == MOBILE_D else Tiling(overlap=64, views=VIEWS)
    write(about := Metadata(tiling, chosen, [each.name for each in origin.trained_on], TERMS))
    calibration = calibrate(crackbench.load_model(shipped.file), sources.public)
    write(structs.replace(about, calibration=calibration))
    record = Ancestor(shipped.name, origin.trained_on, TERMS, SeenPhotos(), chosen, calibration)
    shipped.ancestry.write_bytes(json.encode(record))
    shipped.seen.write_bytes(json.encode(origin.seen))


def _store_in_16_bits(file: Path) -> None:
    """Halve the size of a file's convolutions. They are widened again when it is opened."""
    model = onnx.load(file)
    for tensor in (each for each in model.graph.initializer if len(each.dims) == 4):
        name, halved = tensor.name, to_array(tensor).astype("float16")
        tensor.CopyFrom(from_array(halved, f"{name}_half"))
        widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, widen)
    onnx.save(model, file)


def _origin(sources: Sources) -> Ancestor:
    """Return the public sets and photos that the training sets were made from."""
    crack_seg, textures = (load_set(sources.public / name) for name in ("crack-seg", "textures"))
    folders = {path.parent for path in (*sources.unlabelled, *sources.streets)}
    unlabelled = load_data((), negatives=sorted(folders)).train
    used = {*sources.unlabelled, *sources.streets}
    photos = [*crack_seg.train, *crack_seg.val, *(s for s in unlabelled if s.photo in used)]
    photos += [sample for samples in textures.splits.values() for sample in samples]
    sets = [TrainingSet("crack-seg", train=len(crack_seg.train), val=len(crack_seg.val))]
    sets += map(TrainingSet, ("textures", "plaster-unlabelled", "sdnet-cracked", "facades"))
    sets.append(TrainingSet("generated", generated=True))
    return Ancestor("", tuple(sets), TERMS, SeenPhotos().after(photos, crack_seg.test))


def _weights_of(run: Run) -> dict[str, Any]:
    """Return the setting that starts a network from those weights of a run that fit it."""
    return {"load_from": str(run.folder / WEIGHTS)}


def main() -> None:
    """Train and ship the models."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("public_sets", type=Path)
    parser.add_argument("--work", type=Path, default=Path("weights-runs"))
    given = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("crackbench").setLevel(logging.INFO)
    keep_freed_memory()
    sources = Sources(given.public_sets, given.work)
    ship(BASE, train_base(sources), sources)
    ship(TINY, train_tiny(sources), sources)
    ship(MOBILE_D, train_mobile_d(sources), sources)


if __name__ == "__main__":
    main()
