from paper_checks._similarity import matching, pairs

SOURCE = "Kornblith et al. 2019, as recalled; the networks and the data are this project's"
CLAIM = "In two networks trained from different seeds, CKA matches each layer to its counterpart."
PREDICTION = (
    "For six pairs of five-layer networks on the digits, 32 channels wide at first, at least 90% "
    "of the layers have their highest debiased CKA, on held-out images, with the same layer of "
    "the other network. Chance is 20%."
)


def measure():
    return matching(
        [pair["cka"] for pair in pairs()],
        "seeds 0 to 11",
        "At this width, two seeds' second layers differ as much as the second does from the "
        "first. See similarity_corresponding_layers_wide.",
    )
