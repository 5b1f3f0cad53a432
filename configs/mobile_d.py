"""The paper's model and recipe, as version 2 has them."""

_base_ = ["models/mobile_d.py", "pipelines/paper.py", "schedules/piecewise.py", "runtime.py"]
