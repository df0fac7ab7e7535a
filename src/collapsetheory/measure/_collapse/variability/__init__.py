"""Measures of how tightly the samples of a class gather about its mean."""
