"""A Hessian ridge filter that needs no training: the floor."""

_base_ = ["../configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(type="RidgeFilter", sigmas=[1, 2, 4]),
    decode_head=dict(type="LogitsHead", loss_decode=dict(type="CrossEntropyDice")),
)
precision = "float32"
