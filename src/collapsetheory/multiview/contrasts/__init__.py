"""Two cases in which the multi-view mechanism is absent: frozen features, and Gaussian data."""
