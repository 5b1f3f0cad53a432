"""Other surfaces, other cracks, things that are no cracks, and other cameras, in that order."""

augmentations = dict(
    flip=dict(),
    rotate=dict(probability=0.3),
    zoom=dict(low=0.7, high=1.7),
    formwork=dict(probability=0.12),
    masonry=dict(probability=0.07),
    generated_cracks=dict(probability=0.06, high=36),
    clean_cracks=dict(probability=0.045, high=48),
    straight_cracks=dict(probability=0.02, high=20),
    lime=dict(probability=0.05),  # before the gaps, which are too wide for lime to fill
    wide_gaps=dict(probability=0.05),
    debris=dict(probability=0.25),
    fade=dict(probability=0.15),
    aggregate=dict(probability=0.05),
    fine_cracks=dict(probability=0.05),
    joints=dict(probability=0.18),
    holes=dict(probability=0.12),
    writing=dict(probability=0.18),
    objects=dict(probability=0.08),
    clutter=dict(probability=0.14),
    grit=dict(probability=0.15),
    colour_jitter=dict(low=0.75, high=1.25),
    camera=dict(),
    exposure=dict(),
)
