"""Low rank in a real network's head.

The experiments of Súkeník, Mondelli and Lampert (2024) on real images.
"""
