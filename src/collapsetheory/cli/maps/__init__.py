"""A phase map as text: for the terminal, for a spreadsheet and for a paper.

Its figure is drawn by `collapsetheory.plots.phase_map`.
"""
