"""Measures of how the weights, and the decisions that they make, follow the class means."""
