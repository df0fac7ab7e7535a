"""Our findings on residual blocks."""
