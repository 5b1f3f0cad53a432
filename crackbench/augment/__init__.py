"""Random changes that keep a photo and its mask in agreement."""
