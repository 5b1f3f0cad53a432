"""The paper's schedule from version 2 on: Adam, with a drop in the rate after each third."""

optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=3e-4, weight_decay=1e-5),
    gradient_threshold=1,
    # New layers learn at ten times the rate of the ImageNet ones.
    paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=10), decode_head=dict(lr_mult=10))),
)
schedule = dict(shape="piecewise", epochs=30, drops=2, drop_factor=0.8)
