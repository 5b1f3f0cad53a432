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
# Where labels lie beside the crack, as in few photos some do, Dice and a centreline loss widen it.
custom_loss = dict(
    _delete_=True, type="CrossEntropyDice", loss_weight=2, dice_weight=0.1, class_weight=[1, 0.8]
)
optim_wrapper = dict(optimizer=dict(lr=4e-4))
validations = 1  # a few validation photos would choose a checkpoint by luck
post_processing = dict(opening=0)  # or erase the hairlines that they happen to lack
