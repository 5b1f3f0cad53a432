"""What the painted augmentations lay over a real photo: other surfaces, clutter and cracks."""
