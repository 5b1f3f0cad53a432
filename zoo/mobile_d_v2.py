"""Mobile-D version 2: a lower rate, slower decay, less L2 and looser clipping."""

_base_ = ["../configs/mobile_d.py"]
