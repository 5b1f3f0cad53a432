"""Photos, masks and annotations, as people keep them."""
