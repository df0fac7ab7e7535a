"""Similarity of two representations of the same samples.

`comparison` collects the batches, as samples or as `covariances`, and hands them to one measure
of the `registry`. Each measure is one file in `measures/`. `hsic`, `kernels` and `canonical` hold
the linear algebra behind them.
"""
