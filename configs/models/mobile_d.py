"""Mobile-D: DeepLabv3+ on MobileNetV2, with the paper's two skip connections and its loss."""

model = dict(
    type="EncoderDecoder",
    backbone=dict(
        type="TimmBackbone",
        model_name="mobilenetv2_100.ra_in1k",
        taps=["blocks.2.0.bn1", "blocks.6"],  # block 3's expansion, block 16's projection
        with_image=True,
        output_stride=16,
        pretrained=True,
    ),
    neck=dict(
        type="NeckChain",
        in_channels=320,
        aspp=dict(type="SeparableASPP", channels=256, rates=[1, 6, 12, 18]),
        block_skip=dict(type="BlockSkip", skip_channels=144, channels=48),
        decoder=dict(type="SeparableDecoder", channels=256),
        input_skip=dict(type="InputSkip", channels=16),
    ),
    decode_head=dict(
        type="FCNHead",
        in_channels=16,
        channels=16,
        num_convs=0,
        concat_input=False,
        dropout_ratio=0,
        num_classes=2,
        loss_decode=dict(type="EdgeWeightedCrossEntropy", class_weight="dynamic", edge_weight=2),
    ),
)
