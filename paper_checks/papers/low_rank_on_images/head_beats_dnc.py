"""A real network's loss, against the closed forms of the DUFM that its head resembles."""

from paper_checks.check import Outcome
from paper_checks.shared import sources
from paper_checks.shared.image_runs import COLLAPSE
from paper_checks.shared.wording import interval

SOURCE = sources.LOW_RANK_ON_IMAGES
CLAIM = (
    "Under DUFM-like regularisation, the real network's loss falls below that of deep neural "
    "collapse."
)
PREDICTION = "The final loss is below DNC's in every seed."


def measure() -> Outcome:
    losses = COLLAPSE.scores("DUFM loss")
    trained = losses["DUFM-like"]
    theory = ", ".join(f"{name} {losses[name][0]:.4f}" for name in ("DNC", "SRG", "best known"))
    return Outcome(
        (trained < losses["DNC"]).all(),
        f"{interval(trained, 4)}, and at most {trained.max():.4f}, against {theory} "
        f"({COLLAPSE.setting}).",
    )
