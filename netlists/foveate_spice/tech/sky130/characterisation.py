"""Measuring the transistor cells in ngspice, for the device description and the gain line."""

import math
from collections.abc import Sequence

import numpy as np

from foveate_model.support.types import Floats
from foveate_spice.ir.circuit import GROUND
from foveate_spice.ir.deck import Deck
from foveate_spice.ir.names import bus
from foveate_spice.ir.waveforms import steps
from foveate_spice.simulator.ngspice import run_bench
from foveate_spice.simulator.raw import Waveforms
from foveate_spice.tech.benches import (
    add_inverting_amplifier,
    crossing,
    summing_node_terms,
    transition_time,
)
from foveate_spice.tech.sky130.cells import (
    RAIL,
    Calibration,
    TransistorCells,
    add_current_reference,
)

_MICROSECOND = 1e-6
_SIGNAL = 0.3
"""The volts that the op-amps are tried at: about a state's peak."""
_TEST_AMPERES = 1e-7
_HELD_FARADS = 10e-12
_GAIN_AMPERES = [float(f"{x:.6g}") for x in np.geomspace(0.01e-6, 1.5e-6, 10)]
_WIDEST_INPUT = 0.03
_RATIO = 0.5


def measure_opamp(cells: TransistorCells, timeout: float) -> dict[str, float]:
    """An inverting amplifier on a sine, and a follower on steps."""
    bench = _new_bench(cells)
    add_inverting_amplifier(bench, cells.opamp, f"sin(0 {_SIGNAL} 5e4)", 1e6)
    bench.source(
        "steps", steps((-_SIGNAL, _SIGNAL, -_SIGNAL), [(1e-6, 1.001e-6), (2e-6, 2.001e-6)])
    )
    bench.instance("follower", cells.opamp, "steps", "followed", "followed")
    found = _run(bench, ["sum", "out", "followed"], 25, timeout)
    times, (summing, out, followed) = found.times, found.volts(bench.saved).T
    late = times > 5 * _MICROSECOND
    offset, loss, delay = summing_node_terms(times[late], summing[late], out[late])
    return {
        "opamp_gain": 1 / loss,
        "opamp_bandwidth": 1 / (2 * math.pi * delay),
        "opamp_slew": _SIGNAL / transition_time(times, followed, _SIGNAL / 2, 1e-6, 2e-6),
        "opamp_offset_mean": offset,
    }


def measure_clamp(cells: TransistorCells, timeout: float) -> dict[str, float]:
    """One clamp stays closed. Another passes one short pulse of nothing, and then stays open."""
    bench = _new_bench(cells)
    bench.add("I", "test", (GROUND, "junction"), _TEST_AMPERES)
    bench.instance("closed", cells.clamp, "junction", GROUND, "vdd")
    bench.source("clock", steps((-RAIL, RAIL, -RAIL), [(1e-6, 1.02e-6), (1.1e-6, 1.12e-6)]))
    bench.instance("pulsed", cells.clamp, "idle", "held", "clock")
    bench.resistor("idle", "idle", GROUND, 1e6)
    bench.capacitor("held", "held", GROUND, _HELD_FARADS)
    bench.start_at({"held": 0})
    found = _run(bench, ["junction", "held"], 25, timeout)
    junction, held = found.volts(bench.saved).T
    before, after, last = _HELD_FARADS * np.interp([1e-6, 2e-6, 22e-6], found.times, held)
    return {
        "switch_resistance": junction[-1] / _TEST_AMPERES,
        "charge_injection": after - before,
        "leakage": (last - after) / 20e-6,
    }


def calibrate_sigmoid(cells: TransistorCells, timeout: float) -> Calibration:
    """Sweep one sigmoid for each gain, slowly, and most slowly near zero. Then flip the input."""
    sweep = np.linspace(-1, 1, 41)
    corners = [*zip((sweep + 1) * 200e-6, _WIDEST_INPUT * sweep**3, strict=True)]
    bench = _new_bench(cells)
    bench.source("input", [*corners, (400.01e-6, -_WIDEST_INPUT)])
    outputs, controls = (bus(name, len(_GAIN_AMPERES)) for name in ("v", "gain"))
    for output, control, amperes in zip(outputs, controls, _GAIN_AMPERES, strict=True):
        add_current_reference(bench, control, control, amperes)
        bench.instance(output, cells.sigmoid, "input", output, control, ratio=_RATIO)
    found = _run(bench, ["input", *outputs, *controls], 402, timeout)
    swept = found.times < 400e-6
    x, curves = found.volts(["input"])[swept, 0], found.volts(outputs)[swept].T
    swing = float(curves[-1, -1] - curves[-1, 0]) / 2
    return Calibration(
        controls=found.volts(controls)[0].tolist(),
        slopes=[_slope(x, curve / swing) for curve in curves],
        swing=swing / _RATIO,
        delay=crossing(found.times, -found.volts(outputs)[:, -1], 0.0, 400e-6) - 400e-6,
    )


def _slope(x: Floats, curve: Floats) -> float:
    from scipy.optimize import curve_fit  # loads slowly

    guess = np.abs(np.gradient(curve, x)).max()
    return float(curve_fit(lambda x, slope: np.tanh(slope * x), x, curve, [guess])[0][0])


def _new_bench(cells: TransistorCells) -> Deck:
    bench = Deck("Foveate bench", header=cells.preamble)
    cells.add_supplies(bench)
    return bench


def _run(bench: Deck, nets: Sequence[str], microseconds: float, timeout: float) -> Waveforms:
    bench.options(method="gear", reltol=1e-5)
    bench.transient(microseconds * _MICROSECOND / 200, microseconds * _MICROSECOND)
    bench.save(nets)
    return run_bench(bench, timeout)
