"""What every run shares."""

batch_size = 8
crop_size = 256
validations = 8  # spread evenly over the run; the best becomes the run's weights
select_by = "crack_error"
# None is chosen on validation data. A number is kept as it is.
post_processing = dict(threshold=None, opening=None, closing=None, min_area=None)
precision = "auto"
workers = "auto"
custom_imports = dict(imports=[])
custom_hooks = []
