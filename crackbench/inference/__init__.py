"""From a network's scores to a mask."""
