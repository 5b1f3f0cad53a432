"""Hairline: a small model for widths, tips and cracks of one pixel."""

_base_ = ["../configs/hairline.py"]
