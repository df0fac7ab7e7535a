"""The masks that the user gives, where the batch and the model do not show them."""

import math
from collections.abc import Collection, Mapping

from torch import Tensor

from collapsetheory._core.errors import InputError
from collapsetheory.measure._input import check_all_used, pattern_for
from collapsetheory.measure._models.batches import BatchFunction, Inputs
from collapsetheory.measure._models.pooling import Mask

# The key of a batch's mask, a function from the batch to a mask, or None for no padding.
MaskRule = str | BatchFunction[Tensor] | None


class MaskRules:
    """The masks that the user gave, for every layer or by name and pattern."""

    def __init__(self, masks: Mapping[str, MaskRule] | MaskRule) -> None:
        if isinstance(masks, Mapping):
            self._rules = {str(pattern): rule for pattern, rule in masks.items()}
        else:
            self._rules = {} if masks is None else {"*": masks}
        for rule in self._rules.values():
            if not (rule is None or isinstance(rule, str) or callable(rule)):
                raise InputError(
                    "each of masks must be a key of the batch, a function of the batch, or None, "
                    f"got {type(rule).__name__}"
                )

    def pattern_for(self, layer: str) -> str | None:
        """Return the name or pattern of the layer's rule, if it has one."""
        return pattern_for(layer, self._rules)

    def check_used(self, layers: Collection[str]) -> None:
        """Raise if a rule is for none of the layers."""
        check_all_used("masks", self._rules, layers)

    def mask_of(
        self, pattern: str, batch: object, inputs: Inputs, shape: tuple[int, int]
    ) -> Mask | None:
        """Return a rule's mask for one batch, which must have this shape, samples × positions."""
        rule = self._rules[pattern]
        if rule is None or shape[1] == 1:
            return None
        if isinstance(rule, str) and rule not in inputs.tensors:
            raise InputError(f"a mask's key must be among {list(inputs.tensors)}, got {rule!r}")
        mask = inputs.tensors[rule] if isinstance(rule, str) else rule(batch)
        if not isinstance(mask, Tensor):
            raise InputError(
                f"the mask for {pattern!r} must be a tensor, got {type(mask).__name__}"
            )
        if mask.shape[:1] != shape[:1] or mask.numel() != math.prod(shape):
            raise InputError(
                f"the mask for {pattern!r} must be samples × positions, which is {shape}, "
                f"got {tuple(mask.shape)}; give each layer its own, as masks={{name: ...}}"
            )
        mask = mask.cpu().reshape(shape)
        if bool(((mask != 0) & (mask != 1)).any()):
            raise InputError(
                f"the mask for {pattern!r} must be 1 at real positions and 0 at padding, "
                "got other values"
            )
        return mask != 0
