"""The baselines' augmentations, in the order applied."""

augmentations = dict(
    flip=dict(),
    zoom=dict(low=0.75, high=1.5),
    colour_jitter=dict(low=0.75, high=1.25),
)
