"""No diagnosis contradicts the numbers that it rests on, whatever they are."""

from types import SimpleNamespace

import numpy as np
from diagnosed_runs import RATE, curve, zoo

from crackbench.feedback.evidence import RunEvidence
from crackbench.feedback.hyperparameters import changed
from crackbench.inference import PostProcessing
from crackbench.plugins.registry import registry

BANDS = ("recall_under_2px", "recall_2_to_5px", "recall_5_to_10px", "recall_over_10px")
OPPOSITES = [
    ("too_thick", "too_thin"),
    ("too_thick", "scores_too_low"),
    ("too_thin", "scores_too_high"),
    ("scores_too_high", "scores_too_low"),
    ("underfit", "overfit"),
    ("unstable", "stalled_by_clipping"),
]


def random_run(rng):
    def ratio():
        return float(np.exp(rng.normal(0, 0.3)))

    def share():
        return float(1 - rng.random() ** 3)

    def scores():
        error = 100 * rng.random() ** 2
        metrics = dict(crack_error=error, width_ratio=ratio(), length_found=share())
        metrics |= dict(length_invented=1 - share(), breaks=8 * rng.random())
        metrics |= dict(tip_ratio=ratio(), paired_tips=20)
        lengths = {band: float(rng.choice([0, 5, 1000])) for band in BANDS}
        found = {band: share() if length else None for band, length in lengths.items()}
        values = {b: [[found[b] * n, n] if n else None] for b, n in lengths.items()}
        return SimpleNamespace(metrics=metrics | found, values=values, column=lambda _: [error] * 2)

    run = RunEvidence.__new__(RunEvidence)
    threshold = float(rng.choice([0.05, 0.5, 0.95]))
    fixed = {"post_processing.threshold": threshold if rng.random() < 0.2 else None}
    model = rng.choice(["mobile_d_v1", "mobile_d_v5", "hairline_tiny"])
    run.settings = changed(zoo(str(model)), fixed | {RATE: 10 ** rng.uniform(-6, -1)})
    run.info = SimpleNamespace(
        steps=300,
        passes=rng.choice([1, 50]),
        training_images=10,
        post_processing=PostProcessing(threshold),
    )
    run.scores = run.own = scores()
    run.unseen = {"decks": scores()}
    run.probes = {name: SimpleNamespace(scores=scores()) for name in ("argmax", "training")}
    drop = rng.choice([1, 0.1])
    run.curve = curve(10 ** rng.uniform(-6, -1), rng.random(), lambda at: drop ** int(3 * at))
    return run


HOLDS = {
    "too_thick": lambda f, run: f["width_ratio"] > 1.05,
    "too_thin": lambda f, run: f["width_ratio"] < 0.95,
    "scores_too_high": lambda f, run: (
        run.info.post_processing.threshold > 0.5 and f["width_ratio_at_argmax"] > 1.05
    ),
    "scores_too_low": lambda f, run: (
        run.info.post_processing.threshold < 0.5
        and (f["width_ratio_at_argmax"] < 0.95 or f["found_at_argmax"] < 0.5)
    ),
    "hairlines_missed": lambda f, run: f["found_under_5px"] < 0.95,
    "cracks_missed": lambda f, run: f["length_found"] < 0.95,
    "broken_up": lambda f, run: f["breaks"] > 1,
    "false_alarms": lambda f, run: f["length_invented"] > 0.05,
    "blunt_tips": lambda f, run: f["tip_ratio"] > 1.05,
    "underfit": lambda f, run: f["training_crack_error"] > 5,
    "overfit": lambda f, run: f["training_crack_error"] < run.metric("crack_error") - 3,
    "worse_elsewhere": lambda f, run: (
        run.unseen["decks"].metrics["crack_error"] > f["own_crack_error"] + 3
    ),
    "unstable": lambda f, run: f["movement"] > 2e-3,
    "stalled_by_decay": lambda f, run: f["final_rate_share"] < 0.2,
    "stalled_by_clipping": lambda f, run: f["movement"] < 1e-3 and f["clipped_share"] > 0.4,
}


def test_no_diagnosis_contradicts_its_evidence_or_another():
    rng, rules, made = np.random.default_rng(0), registry().rules, set()
    for _ in range(600):
        run = random_run(rng)
        found = {name: d for name in HOLDS if (d := rules[name].diagnose(run))}
        for name, diagnosis in found.items():
            assert HOLDS[name](diagnosis.figures, run), (name, diagnosis.evidence)
            assert 0 < diagnosis.severity <= 1 or name == "underfit"
        assert not [pair for pair in OPPOSITES if set(pair) <= set(found)]
        offered = [c.text for each in found.values() for c in each.changes if c.settings]
        assert not ("too_thick" in found and "Give the crack class more weight" in offered)
        made |= set(found)
    assert made == set(rules)
