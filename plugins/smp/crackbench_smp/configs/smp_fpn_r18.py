"""FPN on an ImageNet ResNet-18."""

_base_ = ["base.py"]
model = dict(backbone=dict(architecture="FPN"))
