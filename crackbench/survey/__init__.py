"""From masks to measured cracks: scale, inventory, limits and drawings."""
