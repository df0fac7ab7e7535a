"""What deep classifiers converge to."""
