"""DeepLabv3+ on an ImageNet ResNet-18, at output stride 16."""

_base_ = ["../configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(
        type="TimmBackbone",
        model_name="resnet18.a1_in1k",
        taps=["layer1", "layer4"],
        output_stride=16,
        pretrained=True,
    ),
    decode_head=dict(
        type="DepthwiseSeparableASPPHead",
        in_channels=512,
        channels=128,
        dilations=(1, 6, 12, 18),
        c1_in_channels=64,
        c1_channels=12,
        norm_cfg=dict(type="BN"),
        num_classes=2,
        loss_decode=dict(type="CrossEntropyDice"),
    ),
)
