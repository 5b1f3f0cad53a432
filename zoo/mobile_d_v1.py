"""Mobile-D version 1: a high rate that falls fast, and tight clipping."""

_base_ = ["../configs/mobile_d.py"]
optim_wrapper = dict(optimizer=dict(lr=1e-3, weight_decay=1e-4), gradient_threshold=0.05)
schedule = dict(drop_factor=0.1)
