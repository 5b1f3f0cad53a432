"""Hairline's network, with DINOv2 beside it to tell cracks from all else that is dark and thin."""

model = dict(
    type="ScoutedSegmentor",
    backbone=dict(
        type="TimmBackbone",
        model_name="mobilenetv4_conv_small.e2400_r224_in1k",
        taps=["bn1", "blocks.0", "blocks.1", "blocks.2"],
        pretrained=True,
    ),
    transformer=dict(
        type="WindowedTransformer",
        model_name="vit_small_patch14_dinov2.lvd142m",
        taps=[5, 9, 12],
        frozen=12,
        channels=[32, 128],
        pretrained=True,
    ),
    scout_channels=[64, 96],
    scout_threshold=0.3,
    neck=dict(
        type="UDecoder",
        in_channels=[32, 32, 64 + 32, 96 + 128],
        channels=[16, 32, 64, 96],
        depths=[1, 2, 2, 2],
    ),
    decode_head=dict(
        type="PresenceHead",
        in_channels=[16, 32],
        outline_gain=3,
        hairline_weight=1,
        loss_decode=dict(
            type="CrossEntropyDice", loss_weight=0.5, dice_weight=2, centreline_weight=0.6
        ),
    ),
)
