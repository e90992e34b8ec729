"""The logic of a clamp enable, from its polynomial in the winners' bits."""

import math
from operator import add

from amaranth import Cat, Const, Mux, Value

from foveate_hdl.lib.logic import reduce_tree
from foveate_model.machines.sequencing.polynomials import NO_BITS, Polynomial

_SCALE = 1 << 24


def is_above_half(logic: Polynomial, bits: Value) -> Value:
    """Compare a sum of the smallest whole weights that will do. For a bare bit, that is the bit."""
    weights = {term: round(weight * _SCALE) for term, weight in logic.items() if term}
    # The margin covers the weights' rounding, so that a sum of exactly ½ never passes.
    limit = math.floor((0.5 - logic.get(NO_BITS, 0.0)) * _SCALE + (len(weights) + 1) / 2)
    common = math.gcd(*weights.values()) or 1
    terms = [
        Mux(Cat(bits[bit] for bit in sorted(term)).all(), weight // common, 0)
        for term, weight in weights.items()
    ]
    total: Value = reduce_tree(add, terms or [Const(0)])
    return total > limit // common
