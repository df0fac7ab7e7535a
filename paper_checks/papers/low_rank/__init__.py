"""Neural collapse against low rank.

The theory of Súkeník, Mondelli and Lampert (2024), and their experiments on the DUFM.
"""
