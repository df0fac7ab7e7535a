"""The experiments on real images, each one class in one file.

`base` holds what they are written with, and `running` turns their settings into a `Result`.
"""

# Importing an experiment registers it, so a new one needs one line here.
from collapsetheory.networks.experiments._collapse import Collapse as Collapse
from collapsetheory.networks.experiments._degradation import Degradation as Degradation
from collapsetheory.networks.experiments._distillation import Distillation as Distillation
from collapsetheory.networks.experiments._missing_views import missing_views as missing_views
from collapsetheory.networks.experiments._robustness import Robustness as Robustness
