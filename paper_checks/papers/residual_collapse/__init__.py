"""Collapse in residual networks.

The remark of Súkeník, Lampert and Mondelli (2025) on the deep model with free features.
"""
