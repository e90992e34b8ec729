"""Test circuits and curve fits for measuring a real op-amp in ngspice."""

import numpy as np

from foveate_model.support.types import Floats
from foveate_spice.ir.circuit import GROUND, Circuit, Value


def add_inverting_amplifier(bench: Circuit, opamp: Circuit, source: Value, ohms: float) -> None:
    """Its nets are `input`, `sum` and `out`."""
    bench.source("input", source)
    bench.resistor("input", "input", "sum", ohms)
    bench.resistor("back", "out", "sum", ohms)
    bench.instance("tried", opamp, GROUND, "sum", "out")


def summing_node_terms(times: Floats, summing: Floats, out: Floats) -> tuple[float, float, float]:
    """An inverting amplifier's summing node stands at offset − loss·out − delay·out′. Fit those."""
    terms = np.column_stack([np.ones_like(out), -out, -np.gradient(out, times)])
    offset, loss, delay = np.linalg.lstsq(terms[1:-1], summing[1:-1])[0].tolist()
    return offset, loss, delay


def crossing(times: Floats, volts: Floats, level: float, start: float) -> float:
    """When the volts first rise through a level, after the time `start`."""
    k = max(int(np.argmax((times > start) & (volts > level))), 1)
    return float(np.interp(level, volts[k - 1 : k + 1], times[k - 1 : k + 1]))


def transition_time(times: Floats, volts: Floats, level: float, rise: float, fall: float) -> float:
    """The longer way between ±`level`, of a step up after the time `rise` and down after `fall`."""
    return max(
        crossing(times, x, level, start) - crossing(times, x, -level, start)
        for x, start in ((volts, rise), (-volts, fall))
    )
