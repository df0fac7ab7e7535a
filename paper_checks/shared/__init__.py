"""Training runs and wording that several checks use."""
