"""What every run shares."""

start_from = None  # a shipped model's name or a run's folder, whose weights to start from
batch_size = 8  # or "auto", to follow the GPU's memory
crop_size = 256
crops = dict(farthest=1, overlay=0)  # views from farther off, and one crop seen through another
set_weights = dict()  # by the name of a training set: how many times as often to draw from it
validations = 8  # spread evenly over the run; the best becomes the run's weights
select_by = "crack_error"
# None is chosen on validation data. A number is kept as it is.
post_processing = dict(threshold=None, opening=None, closing=None, min_area=None)
close_ups = False  # whether to score a photo at a half and a quarter of its size too
precision = "auto"
workers = "auto"
ema = None  # or a decay such as 0.999: the weights' moving average is validated and kept
custom_loss = None  # or one loss in place of every head's, such as dict(type="FocalLoss")
custom_imports = dict(imports=[])
custom_hooks = []
vis_backends = []  # mmengine's, such as dict(type="TensorboardVisBackend")
