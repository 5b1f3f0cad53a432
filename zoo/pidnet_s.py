"""PIDNet-S, from random weights."""

_base_ = ["../configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(
        type="PIDNet", channels=32, ppm_channels=96, num_stem_blocks=2, num_branch_blocks=3
    ),
    decode_head=dict(
        type="PIDHead",
        in_channels=128,
        channels=128,
        num_classes=2,
        loss_decode=[
            dict(type="CrossEntropyDice", loss_weight=0.4),  # the detail branch
            dict(type="CrossEntropyDice"),  # the output
            dict(type="BoundaryLoss", loss_weight=20),  # the boundary branch
            dict(type="CrossEntropyDice", dice_weight=0),  # the output on predicted boundaries
        ],
    ),
)
