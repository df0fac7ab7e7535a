"""Degradation and residual networks.

The experiments of He, Zhang, Ren and Sun (2016) on depth.
"""
