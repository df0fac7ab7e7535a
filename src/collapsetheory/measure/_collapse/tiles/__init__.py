"""The large products, in tiles: over pairs of classes, and over the samples of a second pass."""
