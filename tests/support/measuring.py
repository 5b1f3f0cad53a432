"""The built-in metrics by name, for tests."""

from crackbench.geometry import CrackMask
from crackbench.metrics.catalogue import METRICS
from crackbench.metrics.pair import Pair
from crackbench.scoring.measuring import reduce_values

BY_NAME = {metric.name: metric for metric in METRICS}


def pair_of(prediction, label, **details):
    return Pair(CrackMask(prediction), CrackMask(label), **details)


def figure(name, *pairs):
    return reduce_values(BY_NAME[name], [BY_NAME[name].measure(pair) for pair in pairs])
