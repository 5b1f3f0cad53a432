"""U-Net of 32 to 512 channels, from random weights."""

_base_ = ["../configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(type="UNet", base_channels=32),
    decode_head=dict(
        type="FCNHead",
        in_channels=32,
        channels=32,
        num_convs=0,
        concat_input=False,
        dropout_ratio=0,
        num_classes=2,
        loss_decode=dict(type="CrossEntropyDice"),
    ),
)
