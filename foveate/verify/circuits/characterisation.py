"""Measuring the transistor cells in ngspice, and fitting the device description to them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import curve_fit

from foveate_model.devices.description import Devices
from foveate_model.devices.subcircuits import ROLES
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Progress
from foveate_spice.generators.fixed.deck import pwl
from foveate_spice.run.bench import crossing, run_bench, summing_node_terms
from foveate_spice.run.raw import Waveforms
from foveate_spice.tech.sky130.cells import RAIL, SINK, SIZES, Calibration, Transistors, geometry
from foveate_spice.tech.sky130.pdk import Process

_CHOSEN: dict[str, Any] = {"rail": RAIL, "resistance": 1e6, "tau": 10e-6}
_MEASURED = (
    *("opamp_gain", "opamp_bandwidth", "opamp_slew", "opamp_offset_mean"),
    *("switch_resistance", "charge_injection", "leakage"),
)
_NOT_MODELLED = (
    *("opamp_bias_current", "opamp_output_resistance", "opamp_output_current", "opamp_swing"),
    *ROLES,
)
_MICROSECOND = 1e-6
_SIGNAL = 0.3
"""The volts that the op-amps are tried at: about a state's peak."""
_TEST_AMPERES = 1e-7
_HELD_FARADS = 10e-12
_GAIN_AMPERES = np.geomspace(0.01e-6, 1.5e-6, 10)
_WIDEST_INPUT = 0.03
_RATIO = 0.5


def characterise(
    process: Process, wishes: Devices, timeout: float, progress: Progress
) -> Transistors:
    """The calibrated cells. Their `devices` are fitted, and keep the spreads and bits wished."""
    for name in (*_CHOSEN, *_MEASURED, *_NOT_MODELLED):
        if getattr(wishes, name) != getattr(Devices, name):
            raise InputError(f"sky130 cells have their own {name}; leave it out of the devices")
    models = process.models(SIZES)
    cells = Transistors(process, models, Devices.of(_CHOSEN))
    progress("characterising", 0.0)
    figures: dict[str, Any] = _opamp(cells, timeout) | _clamp(cells, timeout)
    progress("characterising", 0.3)
    figures = {name: float(f"{figure:.4g}") for name, figure in figures.items()}
    devices = replace(wishes, **figures | _CHOSEN)
    return Transistors(process, models, devices, _sigmoid(cells, timeout))


def _opamp(cells: Transistors, timeout: float) -> dict[str, float]:
    """An inverting amplifier on a sine, and a follower on steps."""
    steps = [
        (0, -_SIGNAL),
        (1e-6, -_SIGNAL),
        (1.001e-6, _SIGNAL),
        (2e-6, _SIGNAL),
        (2.001e-6, -_SIGNAL),
    ]
    circuit = [
        f"Vsine sine 0 sin(0 {_SIGNAL} 5e4)",
        *("Rin sine sum 1e6", "Rback out sum 1e6", "Xinverting 0 sum out opamp"),
        f"Vsteps steps 0 {pwl(steps)}",
        "Xfollower steps followed followed opamp",
    ]
    found = _run(cells, "opamp", circuit, ["sum", "out", "followed"], 25, timeout)
    times, (summing, out, followed) = found.times, found.volts(["sum", "out", "followed"]).T
    late = times > 5 * _MICROSECOND
    offset, loss, delay = summing_node_terms(times[late], summing[late], out[late])
    rise, fall = (
        crossing(times, x, _SIGNAL / 2, start) - crossing(times, x, -_SIGNAL / 2, start)
        for x, start in ((followed, 1e-6), (-followed, 2e-6))
    )
    return {
        "opamp_gain": 1 / loss,
        "opamp_bandwidth": 1 / (2 * math.pi * delay),
        "opamp_slew": _SIGNAL / max(rise, fall),
        "opamp_offset_mean": offset,
    }


def _clamp(cells: Transistors, timeout: float) -> dict[str, float]:
    """One clamp stays closed. Another passes one short pulse of nothing, and then stays open."""
    pulse = [(0, -RAIL), (1e-6, -RAIL), (1.02e-6, RAIL), (1.1e-6, RAIL), (1.12e-6, -RAIL)]
    circuit = [
        *(f"Itest 0 junction {_TEST_AMPERES}", "Xclosed junction 0 vdd clamp"),
        *(f"Vclock clock 0 {pwl(pulse)}", "Xpulsed idle held clock clamp", "Ridle idle 0 1e6"),
        *(f"Cheld held 0 {_HELD_FARADS}", ".ic v(held)=0"),
    ]
    found = _run(cells, "clamp", circuit, ["junction", "held"], 25, timeout)
    junction, held = found.volts(["junction", "held"]).T
    before, after, last = _HELD_FARADS * np.interp([1e-6, 2e-6, 22e-6], found.times, held)
    return {
        "switch_resistance": junction[-1] / _TEST_AMPERES,
        "charge_injection": after - before,
        "leakage": (last - after) / 20e-6,
    }


def _sigmoid(cells: Transistors, timeout: float) -> Calibration:
    """Sweep one sigmoid for each gain, slowly, and most slowly near zero. Then flip the input."""
    sweep = np.linspace(-1, 1, 41)
    corners = [*zip((sweep + 1) * 200e-6, _WIDEST_INPUT * sweep**3, strict=True)]
    circuit = [f"Vinput input 0 {pwl([*corners, (400.01e-6, -_WIDEST_INPUT)])}"]
    for k, amperes in enumerate(_GAIN_AMPERES):
        circuit += [
            f"Igain{k} vdd gain{k} {amperes:.6g}",
            f"Mgain{k} gain{k} gain{k} vss vss {geometry(SINK)}",
            f"Xstage{k} input v{k} gain{k} sigmoid ratio={_RATIO}",
        ]
    outputs, controls = ([f"{x}{k}" for k in range(len(_GAIN_AMPERES))] for x in ("v", "gain"))
    found = _run(cells, "sigmoid", circuit, ["input", *outputs, *controls], 402, timeout)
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
    guess = np.abs(np.gradient(curve, x)).max()
    return float(curve_fit(lambda x, slope: np.tanh(slope * x), x, curve, [guess])[0][0])


def _run(
    cells: Transistors,
    cell: str,
    circuit: Sequence[str],
    nodes: Sequence[str],
    microseconds: float,
    timeout: float,
) -> Waveforms:
    end = microseconds * _MICROSECOND
    lines = [
        cells.definitions([cell]),
        *cells.supplies(),
        *circuit,
        ".options method=gear reltol=1e-5",
        f".tran {end / 200:.6g} {end:.6g}",
    ]
    return run_bench(lines, nodes, end, timeout)
