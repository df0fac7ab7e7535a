"""Which positions of a layer are padding.

clues      the signs that a sequence is padded
finder     gathers them from a batch and its forward pass
probes     short runs that show which sequence a layer or a clue follows
matching   each layer's mask among the clues, or a refusal
rules      the masks that the user gives instead
"""

from collapsetheory.measure._models.masks.rules import MaskRule

__all__ = ["MaskRule"]
