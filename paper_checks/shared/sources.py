"""The sources that checks cite, by the package's own records of them."""

from collapsetheory.theory import references
from paper_checks.check import Source


def published(*papers: references.Reference, note: str) -> Source:
    """Return the source of a claim that some papers make."""
    return Source("; ".join(paper.short for paper in papers), note)


LOW_RANK = published(references.LOW_RANK, note="from a summary")
LOW_RANK_ON_IMAGES = LOW_RANK.at("the experiments on real images, from a summary")
MULTIVIEW = published(references.MULTIVIEW, note="from a summary")
ENSEMBLES_ON_IMAGES = MULTIVIEW.at("the experiments on real images, from a summary")
ANGULAR_KD = published(references.ANGULAR_KD, note="from a summary")
NOISE_INJECTION = published(references.NOISE_INJECTION, note="from its abstract and a summary")
RESIDUAL_NETWORKS = published(references.RESIDUAL_NETWORKS, note="from a summary")
RESIDUAL_COLLAPSE = published(references.RESIDUAL_COLLAPSE, note="from its text")
SVCCA = published(references.SVCCA, note="from a summary")
CKA = published(references.CKA, note="from its abstract")

DERIVED_HERE = Source("This project")
LEFT_OPEN = DERIVED_HERE.at(f"a question that {LOW_RANK.credit} leave open")
MULTIVIEW_CONTROL = DERIVED_HERE.at(f"a control for the account of {MULTIVIEW.credit}")


def our_reading(figure: int) -> Source:
    """Return the source of a claim about a figure of the low-rank paper that we have not seen."""
    return DERIVED_HERE.at(
        f"our reading of Figure {figure} of {LOW_RANK.credit}, whose caption states no result"
    )
