"""The recipe of `run --from`. The model, crop_size and close_ups are those of what it starts from.

Nothing is painted on: the point is to learn how these photos are labelled.
"""

_base_ = ["schedules/muon.py", "runtime.py"]
augmentations = dict(
    flip=dict(),
    rotate=dict(),
    zoom=dict(low=0.75, high=1.7),
    colour_jitter=dict(low=0.75, high=1.25),
    camera=dict(),
)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
validations = 1  # a few validation photos would choose a checkpoint by luck
post_processing = dict(opening=0)  # or erase the hairlines that they happen to lack
