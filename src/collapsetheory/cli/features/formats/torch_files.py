"""Reading what `torch.save` wrote, through torch's `weights_only` loader and never another."""

import pickle
import re
import warnings
from pathlib import Path

from collapsetheory._core.checks import shown
from collapsetheory._core.errors import InputError, require
from collapsetheory.cli.features.formats.containers import unpacked
from collapsetheory.cli.features.formats.entries import Entries, refusing_damage
from collapsetheory.cli.features.reading import ListItems

_REQUIREMENT = "a complete file of tensors that torch.save wrote, with its default pickle protocol"
_REFUSED_OBJECT = re.compile(r"GLOBAL (\S+)")  # as torch's message names it


def load_torch(path: Path, lists: ListItems | None) -> Entries:
    """Return the tensors of a file, from whatever dictionaries and lists hold them."""
    require("torch", "torch")
    import torch

    with (
        refusing_damage(path, _REQUIREMENT),
        warnings.catch_warnings(action="ignore"),  # they speak of loaders that are not used here
        torch.sparse.check_sparse_tensor_invariants(),  # type: ignore[no-untyped-call]
    ):
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            refused = _REFUSED_OBJECT.search(str(error))
            if refused is None:
                raise ValueError("torch's weights_only loader does not accept it") from None
            raise _object_error(path, refused[1]) from None
    return Entries(unpacked(path, content, lists))


def _object_error(path: Path, kind: str) -> InputError:
    if kind.startswith("numpy"):
        advice = "convert numpy's arrays and numbers with torch.as_tensor, or use numpy.savez"
    else:
        advice = (
            "save tensors, alone or in plain dictionaries and lists. Of a model, save its "
            "features, or model.state_dict() for its weights; measure.model_collapse takes the "
            "model itself"
        )
    return InputError(
        f"{path} holds a pickled object, {shown(kind)}, and loading one could run code; {advice}"
    )
