"""Diagnoses of a run, the changes that they call for, and the search that tries them."""
