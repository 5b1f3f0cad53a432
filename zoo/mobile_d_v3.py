"""Mobile-D version 3: version 2 with half the elastic displacement."""

_base_ = ["../configs/mobile_d.py"]
augmentations = dict(elastic=dict(alpha=5, sigma=5))
