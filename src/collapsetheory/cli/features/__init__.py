"""Saved features, as the commands `measure` and `compare` read them.

Start at `files.read_features`, which turns each file into `samples.FeatureFile`. A binary file
goes through its loader in `formats`, and then `arrays`. A text table goes through `tables`, whose
steps are `rows` (bytes to cells), `header` (where the samples start), `columns` (which are
features, labels and ids) and `cells` (text to values).

Two mistakes would give a wrong number without an error, and each has a module that stops it:
`stray_classes` refuses classes and ids among the features, and `matching` refuses or repairs files
whose rows are in different orders.
"""
