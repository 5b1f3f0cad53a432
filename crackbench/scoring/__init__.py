"""A set's values and intervals, and choosing a threshold."""
