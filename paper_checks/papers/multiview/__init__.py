"""The multi-view theory.

Allen-Zhu and Li's account of ensembles and distillation, on their model of the data.
"""
