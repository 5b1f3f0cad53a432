"""Mobile-D version 5 without the block skip."""

_base_ = ["../configs/mobile_d.py"]
augmentations = dict(elastic=dict(alpha=3, sigma=3), width_scaling=dict(low=0.8, high=1.2))
model = dict(neck=dict(block_skip=None))
