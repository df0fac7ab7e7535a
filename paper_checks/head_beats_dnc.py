from paper_checks._check import Outcome, interval
from paper_checks._networks import scores, where

SOURCE = "Súkeník, Mondelli and Lampert (2024), experiments on real images"
CLAIM = (
    "Under DUFM-like regularisation, the real network's loss falls below that of deep neural "
    "collapse."
)
PREDICTION = "The final loss is below DNC's in every seed."


def measure():
    losses = scores("collapse", "DUFM loss")
    theory = ", ".join(f"{name} {losses[name][0]:.4f}" for name in ("DNC", "SRG", "best known"))
    return Outcome(
        bool((losses["DUFM-like"] < losses["DNC"]).all()),
        f"{interval(losses['DUFM-like'], 4)}, and at most {losses['DUFM-like'].max():.4f}, against "
        f"{theory} ({where('collapse')}).",
    )
