"""Training: gradient descent on the DUFM, in many runs at once."""
