"""Measuring a user's op-amp in ngspice, for the figures that the user did not give."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from foveate_model.devices.description import DEFAULT_TIMEOUT, Devices, is_given
from foveate_model.devices.subcircuits import Subcircuit
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats
from foveate_spice.generators.fixed.deck import pwl
from foveate_spice.run.bench import crossing, run_bench, summing_node_terms, trying
from foveate_spice.run.ngspice import NgspiceError
from foveate_spice.run.raw import Waveforms
from foveate_spice.tech.cells import MACROMODEL_OPTIONS, Library, number
from foveate_spice.tech.loading import NEEDED_SWING

_PERIOD = 5e-3
_SIGNAL = 0.1
"""As a share of the rail."""
_OHMS = 20e3
_MOST_AMPERES = 2e-3
"""An output that gives this much counts as having no limit."""
_STEP_AMPERES = 1e-6
_SHORTFALL = 0.1
_MOST_INPUT_SHARE = 0.01
"""Of the signal's current, what the op-amp's own input may take."""
# What the benches can resolve.
_MOST_GAIN, _MOST_HERTZ = 1e9, 1e9
_RINGING_DELAYS = 100


def with_measured_opamp(devices: Devices, timeout: float = DEFAULT_TIMEOUT) -> Devices:
    """The devices, with their own op-amp's measured figures for those that were not given."""
    if devices.opamp is None:
        return devices
    figures = _figures(devices.opamp, devices.rail, timeout)
    return replace(devices, **{k: x for k, x in figures.items() if not is_given(devices, k)})  # type: ignore[arg-type]


@lru_cache(maxsize=16)
def _figures(part: Subcircuit, rail: float, timeout: float) -> Mapping[str, float]:
    bench = _OpampBench(part, rail, timeout)
    figures = bench.as_amplifier()
    delay = 1 / (2 * math.pi * figures["opamp_bandwidth"])
    figures["opamp_output_resistance"] = bench.output_resistance(delay)
    figures["opamp_slew"] = bench.slew(delay)
    figures |= bench.limits()
    return {name: float(f"{round(figure, 15):.4g}") for name, figure in figures.items()}


class _OpampBench:
    """Each circuit starts at its operating point, and keeps the op-amp's inputs at 0 V."""

    def __init__(self, part: Subcircuit, rail: float, timeout: float) -> None:
        self._part, self._rail, self._timeout = part, rail, timeout
        self._library = Library("opamp", Devices(opamp=part, rail=rail))

    def as_amplifier(self) -> dict[str, float]:
        """An inverting amplifier on a small, slow sine."""
        volts = _SIGNAL * self._rail
        times, rows = self._on_a_sine(volts)
        late = times > _PERIOD / 2
        source, summing, out = rows[:, late]
        offset, loss, delay = summing_node_terms(times[late], summing, out)
        # A bias current shifts the output, and is no fault.
        if np.ptp(source + out) > 2 * _SHORTFALL * volts:
            worst = np.abs(source + out).argmax()
            raise self._miswired(f"gave {out[worst]:.3g} V and not {-source[worst]:.3g} V")
        # With its inputs exchanged, ngspice can still balance it on the unstable solution.
        if loss + delay * 2 * math.pi / _PERIOD < -1 / _MOST_GAIN:
            raise self._miswired("had positive feedback")
        amperes = (source + out - 2 * summing) / _OHMS
        if np.ptp(amperes) > _MOST_INPUT_SHARE * np.ptp(source) / _OHMS:
            raise InputError(
                f"{self._part.name} takes a current at its minus input that follows its output, so "
                "it cannot hold a neuron's charge; choose a voltage-feedback op-amp"
            )
        return {
            "opamp_gain": 1 / max(loss, 1 / _MOST_GAIN),
            "opamp_bandwidth": 1 / max(2 * math.pi * delay, 1 / _MOST_HERTZ),
            "opamp_offset_mean": offset,
            "opamp_bias_current": float(np.median(amperes)),
        }

    def limits(self) -> dict[str, float]:
        """The same amplifier on a wide sine, and under a heavy load, where it falls short.

        Some macromodels do not converge at their limits, and yet serve well within them.
        """
        volts, wide, figures = _SIGNAL * self._rail, NEEDED_SWING * self._rail, {}
        with suppress(NgspiceError):
            _, (*_, out) = self._on_a_sine(wide)
            if np.ptp(out) < 2 * wide * (1 - _SHORTFALL / 5):
                figures["opamp_swing"] = max(min(out.max(), -out.min()), volts)
        with suppress(NgspiceError):
            load = f"Rload out 0 {number(volts / _MOST_AMPERES)}", "Cload out 0 1e-11"
            _, (*_, out) = self._on_a_sine(volts, *load)
            if (share := min(out.max() - out[0], out[0] - out.min()) / volts) < 1 - _SHORTFALL:
                figures["opamp_output_current"] = max(share, 1e-3) * _MOST_AMPERES
        return figures

    def output_resistance(self, delay: float) -> float:
        """How far an integrator's output jumps, for a step in its current, before the loop acts."""
        span, edge = _RINGING_DELAYS * delay, delay / 100
        steps = [(0, 0), (span / 10, 0), (span / 10 + edge, _STEP_AMPERES)]
        steps += [(span, _STEP_AMPERES), (span + edge, 0)]
        circuit = [
            f"Istep 0 sum {pwl(steps)}",
            # So large that it hardly charges.
            *(f"Cstate out sum {number(10 * delay)}", "Rstate out sum 1e3"),
            "Xtried 0 sum out opamp",
        ]
        with trying(self._part, "an integrator"):
            found = self._run(circuit, ["sum"], 2 * span, delay / 5)
        jump = found.volts(["sum"])[:, 0]
        jump = jump - jump[0]
        peak, ringing = np.abs(jump).max(), np.ptp(jump[found.times > 1.7 * span])
        if ringing > max(peak / 2, _STEP_AMPERES) or peak > _SIGNAL * self._rail:
            raise InputError(
                f"{self._part.name}, tried as an integrator, oscillates; "
                "choose an op-amp that is stable at unity gain"
            )
        return float(peak / _STEP_AMPERES)

    def slew(self, delay: float) -> float:
        """If it does not converge on a sharp step, a gentler one still gives a safe figure."""
        for delays in (1, 10, 100):
            with suppress(NgspiceError):
                return self._slew(delay, delays * delay)
        return self._slew(delay, 1000 * delay)

    def _slew(self, delay: float, edge: float) -> float:
        """The slower way of an inverting amplifier, over the middle half of a step."""
        volts, span = 2 * _SIGNAL * self._rail, 2e4 * delay
        levels = [(0, volts), (span / 10, volts), (span / 10 + edge, -volts)]
        levels += [(span, -volts), (span + edge, volts)]
        circuit = _inverting(pwl(levels))
        # These keep a fast op-amp's input capacitance from making it ring.
        circuit += ["Cinput input sum 1e-11", "Cback out sum 1e-11"]
        # It shortens ngspice's steps while the output moves.
        circuit += ["Epace pace 0 out 0 1", "Cpace pace 0 1e-6"]
        with trying(self._part, "an inverting amplifier on a step"):
            found = self._run(circuit, ["out"], 2 * span, span / 100)
        times, out = found.times, found.volts(["out"])[:, 0]
        low, high = np.interp([0, span], times, out)
        out, level = out - (low + high) / 2, float(high - low) / 4
        seconds = (
            crossing(times, x, level, start) - crossing(times, x, -level, start)
            for x, start in ((out, span / 10), (-out, span))
        )
        return 2 * level / max(*seconds, delay)

    def _on_a_sine(self, peak: float, *load: str) -> tuple[Floats, Floats]:
        """The times, and a row each for the input, the summing node and the output."""
        circuit = [*_inverting(f"sin(0 {number(peak)} {1 / _PERIOD})"), *load]
        with trying(self._part, "an inverting amplifier"):
            found = self._run(circuit, ["input", "sum", "out"], 1.5 * _PERIOD, _PERIOD / 200)
        return found.times, found.volts(["input", "sum", "out"]).T

    def _run(
        self, circuit: Sequence[str], nodes: Sequence[str], end: float, step: float
    ) -> Waveforms:
        lines = [
            self._library.definitions(["opamp"]),
            *circuit,
            f".options method=gear chgtol=1e-10 {MACROMODEL_OPTIONS}",
            f".tran {number(step)} {end:.15g} 0 {number(step)}",
            ".save " + " ".join(f"v({node})" for node in nodes),
        ]
        return run_bench(lines, nodes, end, self._timeout)

    def _miswired(self, fault: str) -> InputError:
        return InputError(
            f"{self._part.name}, tried as an inverting amplifier, {fault}; check the order of its "
            f"pins ({', '.join(self._part.pins)}), and that it works on ±{self._rail:g} V"
        )


def _inverting(source: str) -> list[str]:
    resistors = f"Rinput input sum {number(_OHMS)}", f"Rback out sum {number(_OHMS)}"
    return [f"Vinput input 0 {source}", *resistors, "Xtried 0 sum out opamp"]
