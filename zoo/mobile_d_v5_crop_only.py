"""Mobile-D version 5 wired as MATLAB's crop layer is: the input gives only its size."""

_base_ = ["../configs/mobile_d.py"]
augmentations = dict(elastic=dict(alpha=3, sigma=3), width_scaling=dict(low=0.8, high=1.2))
model = dict(neck=dict(input_skip=None), decode_head=dict(in_channels=256, channels=256))
