"""Which known network makes the strongest certificate."""

from collapsetheory.atlas._plain import entry
from collapsetheory.theory.model import DUFM, Construction


def least_index(p: DUFM) -> Construction:
    """Return the known solution of least cost index for a problem's size, loss and width.

    Examples:
        >>> least_index(DUFM(L=2, K=15)).origin, least_index(DUFM(L=2, K=6, width=6)).beats_dnc
        ('subsets(6,3)', False)
    """
    return entry(p.L, p.K, width=p.width, loss=p.loss)
