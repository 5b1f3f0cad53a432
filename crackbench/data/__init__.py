"""Datasets, checked and split."""
