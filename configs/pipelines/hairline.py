"""Hairline's augmentations, in the order applied: the scene first, and then the camera."""

augmentations = dict(
    flip=dict(),
    rotate=dict(),
    zoom=dict(low=0.6, high=2),
    generated_cracks=dict(),
    debris=dict(),
    fade=dict(),
    clutter=dict(),
    colour_jitter=dict(low=0.75, high=1.25),
    camera=dict(),
)
