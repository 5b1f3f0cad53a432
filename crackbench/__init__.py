"""Train and rank crack segmentation models by crack width and tip sharpness."""
