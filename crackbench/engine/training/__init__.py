"""The training loop, from its first batch to the files of a run."""
