"""What is checked in a dataset before any training."""
