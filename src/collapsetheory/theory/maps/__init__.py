"""DNC against SRG over many problems at once, without building a solution for each."""

from collapsetheory.theory.maps._array_losses import dnc_loss, srg_loss
from collapsetheory.theory.maps._comparison import phase_map
from collapsetheory.theory.maps._phase_map import PhaseMap

__all__ = ["PhaseMap", "dnc_loss", "phase_map", "srg_loss"]
