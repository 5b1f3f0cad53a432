"""Hairline with DINOv2 beside it, for surfaces that it was not trained on."""

_base_ = [
    "../configs/models/generalist.py",
    "../configs/pipelines/generalist.py",
    "../configs/schedules/muon.py",
    "../configs/runtime.py",
]
crop_size = 224
crops = dict(farthest=2, overlay=0.08)
close_ups = True
