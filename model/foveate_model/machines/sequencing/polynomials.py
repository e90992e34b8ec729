"""Functions of bits, as polynomials in which no bit is squared."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from foveate_model.support.types import Floats

Polynomial = dict[frozenset[int], float]
"""The weight on the product of each set of bits. That on the empty set is the constant term."""

MAX_TERMS = 1024
NO_BITS: frozenset[int] = frozenset()


def total(terms: Iterable[tuple[frozenset[int], float]]) -> Polynomial:
    weights: Polynomial = defaultdict(float)
    for bits, weight in terms:
        weights[bits] += weight
    return {bits: weight for bits, weight in weights.items() if weight}


def product(left: Polynomial, right: Polynomial) -> Polynomial | None:
    """None if it could have too many terms."""
    if len(left) * len(right) > MAX_TERMS:
        return None
    return total((a | b, p * q) for a, p in left.items() for b, q in right.items())


def composed(function: Callable[[Floats], Floats], inner: Polynomial) -> Polynomial | None:
    """By its truth table. None if that is too long, or not finite."""
    bits = sorted(NO_BITS.union(*inner))
    if 2 ** len(bits) > MAX_TERMS:
        return None
    cases = [NO_BITS]
    for bit in bits:
        cases += [case | {bit} for case in cases]
    arguments = [sum(w for term, w in inner.items() if term <= case) for case in cases]
    with np.errstate(all="ignore"):
        table = np.array(function(np.array(arguments, dtype=np.float64)), dtype=np.float64)
    if not np.isfinite(table).all():
        return None
    # Differences along each bit in turn leave what each set adds to its subsets.
    for place in range(len(bits)):
        halves = table.reshape(-1, 2, 2**place)
        halves[:, 1] -= halves[:, 0]
    return total(zip(cases, table.tolist(), strict=True))
