"""The recipe that the baselines share. It also fills whichever settings a config lacks."""

_base_ = ["pipelines/baseline.py", "schedules/cosine.py", "runtime.py"]
