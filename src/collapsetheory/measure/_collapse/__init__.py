"""Neural collapse in labelled features.

The data flows one way. `accumulator` takes batches, which `gathering/` reads where they are. `sums`
gathers a first pass over them, and `classes` turns it into class means and variances. `layer` adds
the settings and the weights. `survey` runs the measures of the `registry` on that layer, on its
pairs of classes and on a second pass over its samples. Those two come in `tiles/`.

Each measure is one file, in `variability/`, `weights/` or `means/`.
"""
