"""BiSeNetV2 with its four booster heads, from random weights."""

_base_ = ["../configs/recipe.py"]
head = dict(type="FCNHead", concat_input=False, norm_cfg=dict(type="BN"), num_classes=2)
model = dict(
    type="EncoderDecoder",
    backbone=dict(type="BiSeNetV2"),
    decode_head=dict(
        **head,
        in_index=0,
        in_channels=128,
        channels=1024,
        num_convs=1,
        loss_decode=dict(type="CrossEntropyDice"),
    ),
    auxiliary_head=[
        dict(
            **head,
            in_index=index,
            in_channels=inputs,
            channels=channels,
            num_convs=2,
            loss_decode=dict(type="CrossEntropyDice", loss_weight=0.4),
        )
        for index, inputs, channels in [(1, 16, 16), (2, 32, 64), (3, 64, 256), (4, 128, 1024)]
    ],
)
