"""The changes that rules call for. Each is empty for a config that it does not fit."""

from typing import Any

from crackbench.feedback.evidence import RunEvidence
from crackbench.feedback.hyperparameters import changed, decays_apart, is_adaptive, read, turn
from crackbench.plugins import Change

LEAST_RATIO = 1.1  # widths nearer to the truth are not worth a diagnosis
HEALTHY_MOVEMENT = 1e-3  # the share of their size by which weights change in a step


def highest_rate(run: RunEvidence) -> float:
    """Return the highest rate that is usual for a run's optimiser."""
    if run.setting("optim_wrapper.optimizer.type") == "ConvMuon":
        return 8e-3
    return 3e-3 if is_adaptive(run.settings) else 0.1


def usual_decay(run: RunEvidence) -> float:
    """Return AdamW's usual weight decay, or else the paper's L2 from version 2 on."""
    return 1e-2 if decays_apart(run.settings) else 1e-5


def dice_for_class_weights(run: RunEvidence) -> Change:
    """Class weights pay a model for thick cracks. Dice balances the classes and does not."""
    dice = max(1, read(run.settings, "dice_weight") or 0)
    changes = turn(run.settings, dice_weight=dice, crack_weight=1, edge_weight=1)
    return Change("Balance the classes with Dice in place of class weights", changes)


def add_dice(run: RunEvidence) -> Change:
    """Plain cross-entropy gives up a class of a few percent."""
    dice = max(1, read(run.settings, "dice_weight") or 0)
    return Change("Add Dice to the loss", turn(run.settings, dice_weight=dice))


def weigh_hairlines(run: RunEvidence) -> Change:
    """Counted in pixels, one wide crack outweighs a dozen hairlines."""
    weight = min(2, (read(run.settings, "hairline_weight") or 0) + 1)
    # Beside the paper's class weights the term would be drowned.
    plain = dice_for_class_weights(run).settings if read(run.settings, "dice_weight") == 0 else {}
    line = max(0.5, read(run.settings, "centreline_weight") or 0)
    terms = turn(changed(run.settings, plain), hairline_weight=weight, centreline_weight=line)
    changes = dict(plain) | terms
    return Change("Weight cracks by their length, not their area", changes)


def weigh_cracks(run: RunEvidence) -> Change:
    """Up to 3: past that the cracks grow thick. So never for cracks that are thick already."""
    weight = read(run.settings, "crack_weight") or 1
    thick = (run.metric("width_ratio") or 1) >= LEAST_RATIO
    changes = {} if thick else turn(run.settings, crack_weight=max(weight, 3 if weight >= 1 else 1))
    return Change("Give the crack class more weight", changes)


def weigh_edges(run: RunEvidence) -> Change:
    """A tip is nearly all edge."""
    weight = max(3, read(run.settings, "edge_weight") or 0)
    return Change("Give the edges more weight", turn(run.settings, edge_weight=weight))


def less_elastic(run: RunEvidence) -> Change:
    """The paper's steps from version 2 to 3 and from 4 to 5, and then none at all."""
    alpha = read(run.settings, "elastic") or 0
    changes = turn(run.settings, elastic=3 if alpha > 3 else 0)
    return Change("Use less elastic deformation", changes)


def flips_for_warps(run: RunEvidence) -> Change:
    """Warps blur the edges that a model is to learn. Flips vary a photo and leave it exact."""
    warps = turn(run.settings, elastic=0, width_scaling=False, branch_synthesis=False)
    changes = warps and warps | turn(run.settings, flip=True)
    return Change("Use flips in place of warps and painted branches", changes)


def scale_widths(run: RunEvidence) -> Change:
    """The paper's step from version 3 to 4."""
    return Change("Add width scaling", turn(run.settings, width_scaling=True))


def gentler_rate(run: RunEvidence) -> Change:
    """The paper's step from version 1 to 2, which is for a high rate that falls fast."""
    rate, fast = read(run.settings, "rate"), read(run.settings, "decay") == "fast"
    changes = turn(run.settings, rate=0.3 * rate, decay="slow") if fast else {}
    return Change("Lower the learning rate and let it decay more slowly", changes)


def fit_rate(run: RunEvidence, movement: float) -> Change:
    """Scale the rate so that the weights would move at a healthy pace."""
    rate = read(run.settings, "rate")
    highest = highest_rate(run)
    if movement < HEALTHY_MOVEMENT:
        wanted = max(rate, min(rate * HEALTHY_MOVEMENT / max(movement, 1e-12), highest))
        return Change("Raise the learning rate", turn(run.settings, rate=wanted))
    wanted = min(rate / 3, highest)
    return Change("Lower the learning rate", turn(run.settings, rate=wanted))


def use_muon(run: RunEvidence) -> Change:
    """Muon learns more than Adam from few steps. Layers that a config slows are left in peace."""
    own = run.setting("optim_wrapper.paramwise_cfg.custom_keys") or {}
    slowed = any(each.get("lr_mult", 1) < 1 for each in own.values())
    changes: dict[str, Any] = {}
    if run.settings and not slowed and run.setting("optim_wrapper.optimizer.type") != "ConvMuon":
        muon = dict(type="ConvMuon", lr=6e-3, weight_decay=1e-2, momentum=0.9, nesterov=True)
        new_layers = {part: dict(lr_mult=2) for part in ("neck", "decode_head")}
        changes = {
            "optim_wrapper.optimizer": muon,
            "optim_wrapper.paramwise_cfg": dict(custom_keys=new_layers),
            "optim_wrapper.gradient_threshold": None,
            "optim_wrapper.clip_grad": dict(max_norm=5),
        }
        changes = {key: value for key, value in changes.items() if value != run.setting(key)}
        changes |= turn(run.settings, decay="cosine")
    return Change("Train with Muon and a cosine schedule", changes)


def cosine(run: RunEvidence) -> Change:
    """High for most of the run, and low at its end."""
    return Change("Use a cosine learning rate schedule", turn(run.settings, decay="cosine"))


def slower_decay(run: RunEvidence) -> Change:
    """The paper's drop factor from version 2 on."""
    return Change("Let the learning rate decay more slowly", turn(run.settings, decay="slow"))


def loosen_clipping(run: RunEvidence) -> Change:
    """The paper's gradient threshold from version 2 on."""
    bound = max(1, read(run.settings, "clipping") or 0)
    return Change("Raise the gradient clipping threshold", turn(run.settings, clipping=bound))


def less_decay(run: RunEvidence) -> Change:
    """The paper's step against underfitting."""
    decay = min(usual_decay(run), read(run.settings, "weight_decay") or 0)
    return Change("Use less weight decay", turn(run.settings, weight_decay=decay))


def more_decay(run: RunEvidence) -> Change:
    """Ten times the usual."""
    decay = max(10 * usual_decay(run), read(run.settings, "weight_decay") or 0)
    return Change("Use more weight decay", turn(run.settings, weight_decay=decay))


def flip_photos(run: RunEvidence) -> Change:
    """Eight times the photos, each as true as the first."""
    return Change("Add flips and 90-degree rotations", turn(run.settings, flip=True))


def vary_photos(run: RunEvidence) -> Change:
    """After flips, since these have cost short trainings some accuracy."""
    return Change("Add zoom and colour jitter", turn(run.settings, zoom=True, colour_jitter=True))


def paint_cracks(run: RunEvidence) -> Change:
    """Cracks that are finer and fainter than the training photos have."""
    return Change("Add painted and faded cracks", turn(run.settings, painted_cracks=True))


def paint_surfaces(run: RunEvidence) -> Change:
    """Lines and textures that are no cracks, which the training photos lack."""
    changes = turn(run.settings, painted_surfaces=True)
    return Change("Add painted brickwork, joints, grit and clutter", changes)


def vary_cameras(run: RunEvidence) -> Change:
    """Other cameras blur a crack's edges and tips in other ways."""
    return Change("Add blur, noise and other exposures", turn(run.settings, cameras=True))


def vary_cracks(run: RunEvidence) -> Change:
    """The paper's augmentations, at version 5's strength."""
    elastic = read(run.settings, "elastic") or 3
    changes = turn(run.settings, branch_synthesis=True, elastic=elastic, width_scaling=True)
    return Change("Vary the cracks' branches, bends and widths", changes)
