"""Whom to credit for a solution. Each source is written once, here."""

LOW_RANK_PAPER = "Súkeník, Mondelli and Lampert (2024), arXiv:2405.14468"
TWO_CLASS_PAPER = "Súkeník, Mondelli and Lampert (2023)"
TIRER_BRUNA = "Tirer and Bruna (2022)"
ZHOU = "Zhou et al. (2022)"
ZHU = "Zhu et al. (2021)"
DANG_LINEAR = "Dang et al. (2023)"
DANG_NONNEGATIVE = "Dang et al. (2024)"
GARROD_KEATING = "Garrod and Keating (2025)"

DERIVED_HERE = "Derived here, in collapsetheory"
FOUND_BY_SEARCH = f"{DERIVED_HERE}, by numerical search"
FROM_THE_USER = "Supplied by the user"


def derived_from(source: str) -> str:
    """Return the credit for a change that this package makes to a construction by `source`."""
    if source.startswith(DERIVED_HERE):
        return source
    if source == FROM_THE_USER:
        return f"{DERIVED_HERE}, from the user's matrices"
    return f"{DERIVED_HERE}, from a construction of {source}"
