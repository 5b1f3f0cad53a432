"""The baselines' schedule: AdamW, warmed up, with a rate that falls along a cosine."""

optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=1e-2),
    clip_grad=dict(max_norm=5),
)
schedule = dict(shape="cosine", epochs=30, warmup=0.05)
