"""Mobile-D version 4: version 3 with width scaling."""

_base_ = ["../configs/mobile_d.py"]
augmentations = dict(elastic=dict(alpha=5, sigma=5), width_scaling=dict(low=0.8, high=1.2))
