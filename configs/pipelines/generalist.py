"""Other surfaces, other cracks and other cameras than the training sets have, in that order."""

augmentations = dict(
    flip=dict(),
    rotate=dict(probability=0.4),
    zoom=dict(low=0.7, high=1.8),
    formwork=dict(probability=0.1),
    masonry=dict(probability=0.12),
    generated_cracks=dict(probability=0.08, high=36),
    clean_cracks=dict(probability=0.03, high=48),
    straight_cracks=dict(),
    debris=dict(probability=0.25),
    fade=dict(probability=0.2),
    aggregate=dict(probability=0.08),
    fine_cracks=dict(probability=0.08),
    clutter=dict(probability=0.18, joints=False),
    grit=dict(probability=0.2),
    colour_jitter=dict(low=0.75, high=1.25),
    camera=dict(),
    exposure=dict(),
)
