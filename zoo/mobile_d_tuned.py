"""Mobile-D with the settings that `tune` found from version 1."""

_base_ = ["../configs/models/mobile_d.py", "../configs/runtime.py"]
model = dict(
    decode_head=dict(
        loss_decode=dict(
            type="CrossEntropyDice",
            class_weight=[1, 1],
            edge_weight=1,
            dice_weight=1,
            hairline_weight=1,
            centreline_weight=0.5,
        )
    )
)
augmentations = dict(
    colour_jitter=dict(low=0.8, high=1.0),
    generated_cracks=dict(),
    fine_cracks=dict(),
    fade=dict(),
    flip=dict(),
    masonry=dict(),
    aggregate=dict(),
    joints=dict(),
    clutter=dict(),
    grit=dict(),
)
optim_wrapper = dict(
    optimizer=dict(type="ConvMuon", lr=6e-3, weight_decay=1e-2, momentum=0.9, nesterov=True),
    clip_grad=dict(max_norm=5),
    paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=2), decode_head=dict(lr_mult=2))),
)
schedule = dict(shape="cosine", epochs=30, warmup=0.05)
