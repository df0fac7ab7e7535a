"""The learners, and the one gradient descent that they share."""
