"""The similarity measures, one a file."""
