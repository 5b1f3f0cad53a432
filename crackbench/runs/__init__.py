"""The stored record of a run."""
