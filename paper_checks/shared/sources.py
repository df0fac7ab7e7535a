"""The sources that several checks cite."""

DERIVED_HERE = "Derived here"

LOW_RANK = "Súkeník, Mondelli and Lampert (2024)"
LOW_RANK_ON_IMAGES = f"{LOW_RANK}, experiments on real images"
LEFT_OPEN = f"Left open by {LOW_RANK}, as a summary reports it"

MULTIVIEW = "Allen-Zhu and Li, arXiv 2012.09816, as a summary reports it"
ENSEMBLES_ON_IMAGES = "Allen-Zhu and Li (2023), experiments on real images"

RESIDUAL_NETWORKS = "He, Zhang, Ren and Sun (2016)"
NOISE_INJECTION = "Levi et al., arXiv 2210.15764"
