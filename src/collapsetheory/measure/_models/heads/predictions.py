"""The model's predictions in the second pass, and sparing it the scores in the first."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import torch
from torch import Tensor

from collapsetheory._core.arrays import IntArray
from collapsetheory._core.errors import InputError
from collapsetheory.measure._models.heads.calls import CallListener, LinearCall
from collapsetheory.measure._models.heads.finder import Head, missing_call_error
from collapsetheory.measure._models.nested import tensors_in
from collapsetheory.measure._models.runner import PassEnded

NOT_A_NUMBER = -1  # the prediction where a score is nan


class Predicted(NamedTuple):
    """The numbers of the highest scores, and whether the classes were on axis 1, as in a map."""

    outputs: Annotated[IntArray, "sample", "position", ...]
    is_map: bool


class Predictor(CallListener):
    """Takes the predictions of one forward pass. The scores themselves are not kept."""

    def __init__(self, head: Head) -> None:
        self._head = head
        self._of_call: Predicted | None = None

    def after(self, call: LinearCall) -> None:
        if call.name == self._head.call:
            self._of_call = _highest(call.written, call.axis)

    def predicted(self, output: object) -> Predicted:
        """Return them, once the pass has given this output."""
        if self._head.output is None:
            if self._of_call is None:
                raise missing_call_error(str(self._head.call))
            return self._of_call
        path, axis = self._head.output
        scores = dict(tensors_in(output)).get(path)
        if scores is None or scores.shape[axis : axis + 1] != (self._head.width,):
            raise InputError("the model must return its class scores for every batch, but did not")
        return _highest(scores, axis)


class PassEnder(CallListener):
    """Ends a forward pass ahead of a call, if all that is wanted of the pass is there by then."""

    def __init__(self, call: str, is_complete: Callable[[], bool]) -> None:
        self._call = call
        self._is_complete = is_complete

    def before(self, name: str) -> None:
        if name == self._call and self._is_complete():
            raise PassEnded


def _highest(scores: Tensor, axis: int) -> Predicted:
    values, outputs = scores.max(axis)  # a nan counts as the highest
    if scores.shape[axis] == 1:  # the logit of class 1
        outputs = (values > 0).long()
    outputs = torch.where(values.isnan(), NOT_A_NUMBER, outputs)
    return Predicted(outputs.numpy(force=True), is_map=axis == 1)
