"""Ensembles and distillation on real images.

The experiments of Allen-Zhu and Li (2023).
"""
