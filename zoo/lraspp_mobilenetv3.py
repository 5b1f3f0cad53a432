"""LR-ASPP on an ImageNet MobileNetV3-Large, at output stride 16."""

_base_ = ["../configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(
        type="TimmBackbone",
        model_name="mobilenetv3_large_100.ra_in1k",
        taps=["blocks.1", "blocks.2", "blocks.6"],
        features_only=True,  # timm dilates only this form of the network
        output_stride=16,
        pretrained=True,
    ),
    decode_head=dict(
        type="GlobalLRASPPHead",
        in_channels=[24, 40, 960],
        in_index=[0, 1, 2],
        input_transform="multiple_select",
        channels=128,
        norm_cfg=dict(type="BN"),
        num_classes=2,
        loss_decode=dict(type="CrossEntropyDice"),
    ),
)
