"""P-bits in wide lanes, updated in place, one after another."""

import numpy as np

from foveate_model.network.noise import mix
from foveate_sim.kernels.couplings import Couplings, FieldGains, local_field, set_output
from foveate_sim.kernels.functions import Span, exp, share_done
from foveate_sim.kernels.lanes import (
    WIDE_LANES,
    Bytes,
    Shorts,
    convert,
    high_product,
    if_negative,
    kernel,
    load_at,
    splat_wide,
)
from foveate_sim.kernels.noise import next_word, scalar_stream

_TABLE_BITS = 12
_TABLE_UNIT = 2**12

HOTTEST = 2**15 * _TABLE_UNIT // 2**16 - 1
"""The highest temperature, in the unit of the local fields."""


def thresholds() -> Shorts:
    """Evenly spaced quantiles of artanh(r), with r uniform on −1…1, in a shuffled ring.

    The lanes read it from a random place, which costs far less than a draw and a logarithm each.
    """
    size = 2**_TABLE_BITS
    order = np.argsort(mix(np.arange(size)))
    quantiles = np.rint(_TABLE_UNIT * np.arctanh((2 * order + 1) / size - 1)).astype(np.int16)
    return np.resize(quantiles, (size // WIDE_LANES + 1, WIDE_LANES))


@kernel
def anneal(
    couplings: Couplings,
    gains: FieldGains,
    log_temperatures: tuple[float, float],
    quench: int,
    table: Shorts,
    key: int,
    span: Span,
    outputs: Bytes,
) -> None:
    """The temperature falls geometrically, and is 0 for the last `quench` steps."""
    (hot, cold), annealing = log_temperatures, span[2] - quench
    up = convert(splat_wide(1), np.int8)
    for step in range(span[0], span[1]):
        temperature = splat_wide(0)
        if step < annealing:
            temperature = exp(splat_wide(hot + (cold - hot) * share_done(step, annealing)))
        factor = convert(temperature * (2**16 / _TABLE_UNIT), np.int16)
        word = scalar_stream(key, step)
        for i in range(len(gains.bias)):
            word = next_word(word)
            threshold = high_product(load_at(table, word >> (32 - _TABLE_BITS)), factor)
            field = local_field(couplings, gains, outputs, i)
            set_output(couplings, outputs, i, if_negative(field - threshold, up, 0 - up))
