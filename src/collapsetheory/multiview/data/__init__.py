"""The multi-view distribution: samples in the coordinates of the features, or as patches."""
