"""Hairline's model and recipe."""

_base_ = ["models/hairline.py", "pipelines/hairline.py", "schedules/muon.py", "runtime.py"]
close_ups = True
select_from = 0.75  # on a few validation images, an earlier checkpoint wins by luck
