"""Measures of the geometry of the class means."""
