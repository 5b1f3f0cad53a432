"""The training sets of the shipped models, made from openly licensed photos alone."""
