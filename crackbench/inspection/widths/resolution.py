"""How coarse a photo may be. It follows from the intervals in docs/results/widths.md."""

LEAST_LIMIT_PX = 1.5
"""A limit that covers fewer px cannot be judged: even the finest crack's interval reaches about
1 px, and a crack that the model missed may be over it."""
