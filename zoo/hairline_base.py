"""Hairline with DINOv2 beside it, for surfaces that it was not trained on."""

_base_ = [
    "../configs/models/generalist.py",
    "../configs/pipelines/generalist.py",
    "../configs/schedules/muon.py",
    "../configs/runtime.py",
]
crop_size = 224
crops = dict(farthest=2, overlay=0.08)
optim_wrapper = dict(
    paramwise_cfg=dict(custom_keys={"transformer.blocks": dict(lr_mult=0.04, use_fallback=True)})
)
close_ups = True
