"""Neural collapse in labelled features.

The data flows one way. `sums` gathers a first pass over the samples, and `classes` turns it into
class means and variances. `layer` adds the settings and the weights, which is all that a measure
sees. `survey` runs the measures of the `registry`, with a second pass for those that need one.

Each measure is one file, in `variability/`, `weights/` or `means/`.
"""
