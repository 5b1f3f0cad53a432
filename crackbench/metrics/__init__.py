"""The formulas that compare a prediction with its label."""
