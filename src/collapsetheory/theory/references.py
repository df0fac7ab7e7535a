"""The sources that the project cites. Each is written once, here.

Examples:
    >>> LOW_RANK.short
    'Súkeník, Mondelli and Lampert (2024)'
    >>> print(TIRER_BRUNA.bibtex)
    @inproceedings{tirer2022extended,
      author = {Tirer, Tom and Bruna, Joan},
      title = {{Extended Unconstrained Features Model for Exploring Deep Neural Collapse}},
      booktitle = {International Conference on Machine Learning},
      year = {2022},
      eprint = {2202.08087},
      archivePrefix = {arXiv},
      note = {arXiv:2202.08087},
    }
"""

from typing import NamedTuple

__all__ = [
    "ALL",
    "ANGULAR_KD",
    "CKA",
    "DANG_LINEAR",
    "DANG_NONNEGATIVE",
    "GARROD_KEATING",
    "LOW_RANK",
    "MULTIVIEW",
    "NEURAL_COLLAPSE",
    "NOISE_INJECTION",
    "PACKAGE",
    "RESIDUAL_COLLAPSE",
    "RESIDUAL_NETWORKS",
    "SELI",
    "SVCCA",
    "TIRER_BRUNA",
    "TWO_CLASSES",
    "ZHOU",
    "ZHU",
    "Reference",
    "cited_in",
]

_MOST_NAMED_AUTHORS = 3  # a longer list becomes "et al."
_TEX_ACCENTS = str.maketrans({"ú": r"{\'u}", "í": r"{\'\i}"})  # BibTeX sorts and cuts bytes

_CVPR = "IEEE Conference on Computer Vision and Pattern Recognition"
_ICLR = "International Conference on Learning Representations"
_ICML = "International Conference on Machine Learning"
_NEURIPS = "Advances in Neural Information Processing Systems"
_PNAS = "Proceedings of the National Academy of Sciences"
_JOURNALS = (_PNAS,)


class Reference(NamedTuple):
    """A paper, or this package.

    Attributes:
        key: Its key in BibTeX.
        authors: Each as "Family, Given". One without a comma is a group.
        title: Its title.
        venue: The conference or journal. Software has none.
        year: That of the venue.
        arxiv: Its number on arXiv, if it has one.
    """

    key: str
    authors: tuple[str, ...]
    title: str
    venue: str | None
    year: int
    arxiv: str | None

    @property
    def short(self) -> str:
        """The family names and the year, as in running text."""
        *first, last = [author.partition(",")[0] for author in self.authors]
        if len(self.authors) > _MOST_NAMED_AUTHORS:
            return f"{first[0]} et al. ({self.year})"
        names = f"{', '.join(first)} and {last}" if first else last
        return f"{names} ({self.year})"

    @property
    def full(self) -> str:
        """Every field, as in a list of references."""
        names = ", ".join(" ".join(reversed(author.split(", "))) for author in self.authors)
        published = f"{self.venue or 'Software'}, {self.year}"
        parts = [names, self.title, published, *([f"arXiv:{self.arxiv}"] if self.arxiv else [])]
        return " ".join(part if part.endswith("?") else f"{part}." for part in parts)

    @property
    def bibtex(self) -> str:
        """Its entry, in ASCII. The classic styles ignore `eprint`, so the note repeats it."""
        names = (author if "," in author else f"{{{author}}}" for author in self.authors)
        fields = {"author": " and ".join(names), "title": f"{{{self.title}}}"}
        if self.venue is None:
            kind, fields["howpublished"] = "misc", "Python package"
        elif self.venue in _JOURNALS:
            kind, fields["journal"] = "article", self.venue
        else:
            kind, fields["booktitle"] = "inproceedings", self.venue
        fields["year"] = str(self.year)
        if self.arxiv:
            fields |= {
                "eprint": self.arxiv,
                "archivePrefix": "arXiv",
                "note": f"arXiv:{self.arxiv}",
            }
        lines = [f"  {name} = {{{text.translate(_TEX_ACCENTS)}}}," for name, text in fields.items()]
        return "\n".join([f"@{kind}{{{self.key},", *lines, "}"])


PACKAGE = Reference(
    key="collapsetheory",
    authors=("The collapsetheory developers",),
    title="collapsetheory: Closed Forms, Proofs and Training for What Deep Classifiers Converge To",
    venue=None,
    year=2027,
    arxiv=None,
)
LOW_RANK = Reference(
    key="sukenik2024lowrank",
    authors=("Súkeník, Peter", "Mondelli, Marco", "Lampert, Christoph H."),
    title="Neural Collapse versus Low-rank Bias: Is Deep Neural Collapse Really Optimal?",
    venue=_NEURIPS,
    year=2024,
    arxiv="2405.14468",
)
TWO_CLASSES = Reference(
    key="sukenik2023optimal",
    authors=("Súkeník, Peter", "Mondelli, Marco", "Lampert, Christoph H."),
    title="Deep Neural Collapse Is Provably Optimal for the Deep Unconstrained Features Model",
    venue=_NEURIPS,
    year=2023,
    arxiv="2305.13165",
)
NEURAL_COLLAPSE = Reference(
    key="papyan2020prevalence",
    authors=("Papyan, Vardan", "Han, X. Y.", "Donoho, David L."),
    title="Prevalence of Neural Collapse during the Terminal Phase of Deep Learning Training",
    venue=_PNAS,
    year=2020,
    arxiv="2008.08186",
)
TIRER_BRUNA = Reference(
    key="tirer2022extended",
    authors=("Tirer, Tom", "Bruna, Joan"),
    title="Extended Unconstrained Features Model for Exploring Deep Neural Collapse",
    venue=_ICML,
    year=2022,
    arxiv="2202.08087",
)
ZHOU = Reference(
    key="zhou2022landscape",
    authors=("Zhou, Jinxin", "Li, Xiao", "Ding, Tianyu", "You, Chong", "Qu, Qing", "Zhu, Zhihui"),
    title=(
        "On the Optimization Landscape of Neural Collapse under MSE Loss: Global Optimality "
        "with Unconstrained Features"
    ),
    venue=_ICML,
    year=2022,
    arxiv="2203.01238",
)
ZHU = Reference(
    key="zhu2021geometric",
    authors=(
        "Zhu, Zhihui",
        "Ding, Tianyu",
        "Zhou, Jinxin",
        "Li, Xiao",
        "You, Chong",
        "Sulam, Jeremias",
        "Qu, Qing",
    ),
    title="A Geometric Analysis of Neural Collapse with Unconstrained Features",
    venue=_NEURIPS,
    year=2021,
    arxiv="2105.02375",
)
DANG_LINEAR = Reference(
    key="dang2023linear",
    authors=(
        "Dang, Hien",
        "Tran, Tho",
        "Osher, Stanley",
        "Tran-The, Hung",
        "Ho, Nhat",
        "Nguyen, Tan",
    ),
    title="Neural Collapse in Deep Linear Networks: From Balanced to Imbalanced Data",
    venue=_ICML,
    year=2023,
    arxiv="2301.00437",
)
DANG_NONNEGATIVE = Reference(
    key="dang2024imbalanced",
    authors=("Dang, Hien", "Tran, Tho", "Nguyen, Tan", "Ho, Nhat"),
    title=(
        "Neural Collapse for Cross-entropy Class-Imbalanced Learning with Unconstrained ReLU "
        "Features Model"
    ),
    venue=_ICML,
    year=2024,
    arxiv="2401.02058",
)
GARROD_KEATING = Reference(
    key="garrod2025persistence",
    authors=("Garrod, Connall", "Keating, Jonathan P."),
    title="The Persistence of Neural Collapse Despite Low-Rank Bias",
    venue=_NEURIPS,
    year=2025,
    arxiv="2410.23169",
)
SELI = Reference(
    key="thrampoulidis2022imbalance",
    authors=(
        "Thrampoulidis, Christos",
        "Kini, Ganesh Ramachandra",
        "Vakilian, Vala",
        "Behnia, Tina",
    ),
    title="Imbalance Trouble: Revisiting Neural-Collapse Geometry",
    venue=_NEURIPS,
    year=2022,
    arxiv="2208.05512",
)
MULTIVIEW = Reference(
    key="allenzhu2023ensemble",
    authors=("Allen-Zhu, Zeyuan", "Li, Yuanzhi"),
    title=(
        "Towards Understanding Ensemble, Knowledge Distillation and Self-Distillation in Deep "
        "Learning"
    ),
    venue=_ICLR,
    year=2023,
    arxiv="2012.09816",
)
ANGULAR_KD = Reference(
    key="yu2025angular",
    authors=("Yu, Seonghoon", "Nam, Dongjun", "Katabi, Dina", "Son, Jeany"),
    title=(
        "Single-Teacher View Augmentation: Boosting Knowledge Distillation via Angular Diversity"
    ),
    venue=_NEURIPS,
    year=2025,
    arxiv="2510.22480",
)
NOISE_INJECTION = Reference(
    key="levi2023noise",
    authors=("Levi, Noam", "Bloch, Itay M.", "Freytsis, Marat", "Volansky, Tomer"),
    title="Noise Injection Node Regularization for Robust Learning",
    venue=_ICLR,
    year=2023,
    arxiv="2210.15764",
)
RESIDUAL_COLLAPSE = Reference(
    key="sukenik2025resnets",
    authors=("Súkeník, Peter", "Lampert, Christoph H.", "Mondelli, Marco"),
    title="Neural Collapse is Globally Optimal in Deep Regularized ResNets and Transformers",
    venue=_NEURIPS,
    year=2025,
    arxiv="2505.15239",
)
RESIDUAL_NETWORKS = Reference(
    key="he2016residual",
    authors=("He, Kaiming", "Zhang, Xiangyu", "Ren, Shaoqing", "Sun, Jian"),
    title="Deep Residual Learning for Image Recognition",
    venue=_CVPR,
    year=2016,
    arxiv="1512.03385",
)
SVCCA = Reference(
    key="raghu2017svcca",
    authors=("Raghu, Maithra", "Gilmer, Justin", "Yosinski, Jason", "Sohl-Dickstein, Jascha"),
    title=(
        "SVCCA: Singular Vector Canonical Correlation Analysis for Deep Learning Dynamics and "
        "Interpretability"
    ),
    venue=_NEURIPS,
    year=2017,
    arxiv="1706.05806",
)
CKA = Reference(
    key="kornblith2019similarity",
    authors=("Kornblith, Simon", "Norouzi, Mohammad", "Lee, Honglak", "Hinton, Geoffrey"),
    title="Similarity of Neural Network Representations Revisited",
    venue=_ICML,
    year=2019,
    arxiv="1905.00414",
)

ALL = tuple(value for value in list(globals().values()) if isinstance(value, Reference))


def cited_in(credit: str) -> tuple[Reference, ...]:
    """Return the sources that a credit names, such as a solution's `citation`, in its order.

    Examples:
        >>> credit = "Derived here, in collapsetheory, from a construction of Zhu et al. (2021)"
        >>> [source.key for source in cited_in(credit)]
        ['collapsetheory', 'zhu2021geometric']
    """
    places = {source: credit.find(source.short) for source in ALL}
    places[PACKAGE] = credit.find(PACKAGE.key)
    return tuple(sorted((source for source in ALL if places[source] >= 0), key=places.__getitem__))
