"""A U-Net of 4 to 16 channels, under the recipe of crackbench's baselines."""

_base_ = ["{{$CRACKBENCH:}}/configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(
        type="UNet",
        base_channels=4,
        num_stages=3,
        strides=(1, 1, 1),
        enc_num_convs=(2, 2, 2),
        dec_num_convs=(2, 2),
        downsamples=(True, True),
        enc_dilations=(1, 1, 1),
        dec_dilations=(1, 1),
    ),
    decode_head=dict(
        type="FCNHead",
        in_channels=4,
        channels=4,
        num_convs=0,
        concat_input=False,
        dropout_ratio=0,
        num_classes=2,
        loss_decode=dict(type="CrossEntropyDice"),
    ),
)
crop_size = 64
optim_wrapper = dict(optimizer=dict(lr=1e-2))
