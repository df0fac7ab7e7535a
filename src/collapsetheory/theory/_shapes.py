"""The closed forms of DNC and SRG, in any arithmetic."""

from collapsetheory.theory._arithmetic import Arithmetic, Number
from collapsetheory.theory._blocks import Pairs, Shape
from collapsetheory.theory.graphs import kneser_spectrum, triangular_spectrum


def dnc_shape(K: Number) -> Shape:
    """Every layer is the identity."""
    identity = [(K**0, K)]
    return Shape(identity, identity, identity, K, K)


def srg_shape(r: Number) -> Shape:
    """T is the incidence matrix B of the complete graph on r vertices, and A = J - B'B.

    B'B - 2I is the triangular graph, and ReLU(A) is the Kneser graph.
    """
    K = r * (r - 1) / 2
    (top, one), (second, many) = [(x + 2, count) for x, count in triangular_spectrum(r)[:2]]
    after = [(x * x, count) for x, count in kneser_spectrum(r)]
    before = [((K - top) ** 2, one), (second**2, many)]
    return Shape([(top, one), (second, many)], before, after, K * r / 4, K / after[0][0])


def deleted_srg_shape(m: Arithmetic, r: Number, d: Number) -> Shape:
    """SRG on r >= 5 vertices without the classes of d edges at one vertex, 1 <= d <= r - 2.

    Every Gram matrix is B'(alpha I + beta J)B, plus I after the ReLU.
    """
    full, one = r * (r - 1) / 2, r**0
    K = full - d
    alpha, beta = r - 4, (r - 4) * (r - 5) / 8
    after = [(1 + x, count) for x, count in _deleted_gram(m, r, d, alpha, beta)]
    return Shape(
        _deleted_gram(m, r, d, one, 0 * one),
        _deleted_gram(m, r, d, r - 2, full / 4 - r + 2),
        [*after, (one, K - r)],
        full * r / 4,
        _deleted_mass(r, d, alpha, beta),
    )


def deleted_octahedron_shape(m: Arithmetic, r: Number, d: Number) -> Shape:
    """The same at r = 4, where each deleted class leaves a dead neuron and ReLU(A) permutes."""
    K, one = 6 - d, r**0
    before = [(4 * one, 3 - d), (one, d)]
    return Shape(_deleted_gram(m, r, d, one, 0 * one), before, [(one, K)], K, K)


def _deleted_gram(m: Arithmetic, r: Number, d: Number, alpha: Number, beta: Number) -> Pairs:
    """The r eigenvalues of (alpha I + beta J) BB' after the deletion.

    The vertices fall in three orbits: the one that lost edges, the d that lost it, and the e that
    kept it. Vectors that sum to zero on one orbit are eigenvectors. On vectors constant on each
    orbit, BB' acts as [[e, 0, e], [0, p, e], [1, d, q]].
    """
    e = r - 1 - d
    p, q = r - 3 + d, r - 2 + e
    trace, minor = e + p + q, p * q - d * e
    degrees = r * (r - 1) - 2 * d
    squares = e * e + d * (r - 2) ** 2 + e * (r - 1) ** 2
    roots = _cubic_roots(
        m,
        alpha * trace + 2 * beta * degrees,
        alpha * (alpha * (e * (p + q - 1) + minor) + beta * (2 * trace * degrees - 4 * squares)),
        alpha * alpha * (alpha + beta * r) * e * (minor - p),
    )
    return [*((x, r**0) for x in roots), (alpha * (r - 2), e - 1), (alpha * (r - 3), d - 1)]


def _deleted_mass(r: Number, d: Number, alpha: Number, beta: Number) -> Number:
    """1'(I + B'(alpha I + beta J)B)^-1 1, by the Sherman-Morrison formula, as B'JB = 4J."""
    e, z = r - 1 - d, 1 / alpha
    p, q = r - 3 + d + z, r - 2 + e + z
    # (BB' + z I) x = 1, solved on the three orbits
    kept = (1 - 1 / (e + z) - d / p) / (q - e / (e + z) - d * e / p)
    lost = (1 - e * kept) / p
    centre = (1 - e * kept) / (e + z)
    plain = z * (e * centre + d * (r - 2) * lost + e * (r - 1) * kept) / 2
    return plain / (1 + 4 * beta * plain)


def _cubic_roots(m: Arithmetic, total: Number, pairs: Number, product: Number) -> list[Number]:
    """Three positive numbers from their symmetric functions, each to full relative accuracy."""
    if m.roots:
        return m.roots(1, -total, pairs, -product)
    radius = m.sqrt(total * total - 3 * pairs)
    angle = m.acos((2 * total**3 - 9 * total * pairs + 27 * product) / (2 * radius**3))
    largest = (total + 2 * radius * m.cos(angle / 3)) / 3
    rest = product / largest
    half = (pairs - rest) / (2 * largest)
    middle = half + m.sqrt(half * half - rest)
    return [largest, middle, rest / middle]
