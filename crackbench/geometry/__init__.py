"""A mask's skeleton, widths and tips."""
