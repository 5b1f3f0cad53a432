"""The only place that guesses: which files are what, how they pair, and what a value means."""
