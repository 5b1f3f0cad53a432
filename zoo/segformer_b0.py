"""SegFormer-B0, from random weights: timm has no MiT."""

_base_ = ["../configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(
        type="MixVisionTransformer",
        embed_dims=32,
        num_layers=[2, 2, 2, 2],
        num_heads=[1, 2, 5, 8],
        drop_path_rate=0.1,
    ),
    decode_head=dict(
        type="SegformerHead",
        in_channels=[32, 64, 160, 256],
        in_index=[0, 1, 2, 3],
        channels=256,
        norm_cfg=dict(type="BN"),
        num_classes=2,
        loss_decode=dict(type="CrossEntropyDice"),
    ),
)
