"""Hairline's schedule: Muon, warmed up, with a rate that falls along a cosine."""

optim_wrapper = dict(
    optimizer=dict(type="ConvMuon", lr=4e-3, weight_decay=1e-2, momentum=0.9, nesterov=True),
    clip_grad=dict(max_norm=5),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.5))),
)
schedule = dict(shape="cosine", epochs=60, warmup=0.05)
