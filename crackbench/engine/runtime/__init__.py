"""Devices, processes and speed-ups."""
