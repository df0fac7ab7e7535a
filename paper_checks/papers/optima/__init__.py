"""Published optima.

The closed forms behind `ct.optimum` and `ct.max_margin`, each held against training.
"""
