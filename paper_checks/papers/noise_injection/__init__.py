"""Noise injection nodes.

The theory and the experiments of Levi et al. (arXiv 2210.15764).
"""
