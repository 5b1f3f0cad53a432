"""A survey as text and as a printable report."""
