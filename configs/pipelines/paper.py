"""The augmentations that all of the paper's versions share, in the order applied."""

augmentations = dict(
    branch_synthesis=dict(),
    elastic=dict(alpha=10, sigma=5),
    colour_jitter=dict(low=0.8, high=1.0),
)
