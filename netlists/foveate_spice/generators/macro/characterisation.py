"""Fitting the laws of the macro's analog cells, and their mismatch, to the PDK's transistors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foveate_model.devices.macro_cells import CellFigures, Sensitivities
from foveate_model.machines.macro import AMPERES_PER_GAIN_CODE, GAIN_BITS
from foveate_model.support.types import Floats
from foveate_spice.generators.macro.netlist import MacroNetlist, add_gain_dac
from foveate_spice.ir.circuit import Circuit, Element
from foveate_spice.ir.names import bus
from foveate_spice.ir.waveforms import steps
from foveate_spice.simulator.ngspice import run_bench
from foveate_spice.simulator.raw import Waveforms
from foveate_spice.tech.sky130.analog_cells import LOAD, PAIR, SENSE_INPUT, SINK, capacitor, clamp
from foveate_spice.tech.sky130.flat_deck import Process, transistor_deck
from foveate_spice.tech.sky130.pdk import RANDOM_VALUES
from foveate_spice.tech.sky130.transistors import SUPPLY, Size, add_transistor, size_of

# The cells' usual operating points, in the middle of an anneal.
_GAINS = (12, 36)
_UNIT = 24 * AMPERES_PER_GAIN_CODE
_TAILS = (_UNIT, 7 * _UNIT)
_SENSE_TAIL = 15e-6
_WIRE_VOLTS, _TAIL_VOLTS, _INPUT_VOLTS = 1.6, 0.85, 0.05
_CLAMP_AMPERES = 1e-6
_DROPS = (0.1, 0.4)
_GAIN_STEP, _END = 0.1e-6, 3e-6


def characterise(
    netlist: MacroNetlist, process: Process, timeout: float
) -> tuple[CellFigures, Sensitivities]:
    """Measure single transistors and pairs, nominal and varied, and a step of the gain line."""
    bench = Circuit("The macro's cells, one by one")
    bench.add("I", "unit", ("vdd", "unit"), _UNIT)
    add_transistor(bench, "unit", "unit unit vss", SINK)
    _add_gain_line(bench, netlist)
    parts: dict[str, Callable[[str], None]] = {
        "sink": lambda name: _add_sink(bench, name, "unit"),
        "load": lambda name: _add_load(bench, name, sum(_DROPS) / 2),
        "pair": lambda name: _add_pair(bench, name, PAIR, _TAILS[1]),
        "comparator": lambda name: _add_pair(bench, name, SENSE_INPUT, _SENSE_TAIL),
    }
    normals = {}
    for part, add in parts.items():
        add(part)
        for value, one_deviation in zip(RANDOM_VALUES, np.eye(len(RANDOM_VALUES)), strict=True):
            add(f"{part}_{value}")
            normals[f"{part}_{value}"] = one_deviation
    _add_pair(bench, "weak_pair", PAIR, _TAILS[0])
    for number, drop in enumerate(_DROPS):
        _add_load(bench, f"load{number}", drop)

    bench.add("I", "clamp", ("vdd", "state"), _CLAMP_AMPERES)
    bench.source("sum", _TAIL_VOLTS - 0.1)
    bench.instance("clamp", clamp(), "vss", "sum", "vss", "state", "vss", "vdd")
    bench.source("capacitor", [(0.0, _TAIL_VOLTS), (_END, _WIRE_VOLTS)])
    bench.instance("capacitor", capacitor(), "capacitor", "vss")

    def normals_of(transistor: Element) -> Floats:
        return normals.get(transistor.name, np.zeros(len(RANDOM_VALUES)))

    deck = transistor_deck(bench, process, normals_of)
    deck.options(reltol="1e-5")
    deck.transient(_END / 300, _END)
    currents = _Currents(run_bench(deck, timeout))
    return _figures(currents), _sensitivities(currents)


def _add_sink(bench: Circuit, name: str, gate: str, copies: int = 1) -> None:
    bench.source(name, _TAIL_VOLTS)
    add_transistor(bench, name, f"{name} {gate} vss", SINK, copies)


def _add_load(bench: Circuit, name: str, drop: float) -> None:
    bench.source(name, SUPPLY - drop)
    add_transistor(bench, name, f"{name} vss vdd", LOAD)


def _add_pair(bench: Circuit, name: str, size: Size, tail: float) -> None:
    """The transistor called `name` has the higher gate."""
    bench.add("I", name, (f"{name}_tail", "vss"), tail)
    for side, volts in ((name, _INPUT_VOLTS / 2), (f"{name}_other", -_INPUT_VOLTS / 2)):
        bench.source(side, _WIRE_VOLTS)
        bench.source(f"{side}_gate", _WIRE_VOLTS + volts)
        add_transistor(bench, side, f"{side} {side}_gate {name}_tail", size)


def _add_gain_line(bench: Circuit, netlist: MacroNetlist) -> None:
    """The gain's DAC, and all the macro's diodes and sinks. Half of the sinks are switched off."""
    macro, bits_n = netlist.macro, bus("gain_n", GAIN_BITS)
    for bit, net in enumerate(bits_n):
        levels = (SUPPLY * (~gain >> bit & 1) for gain in _GAINS)
        bench.source(net, steps(levels, [(_GAIN_STEP, _GAIN_STEP * 1.01)]))
    add_gain_dac(bench, bits_n)
    bench.add("I", "ref", ("iref", "vss"), macro.reference_amperes)
    diodes = macro.machine.cells * macro.machine.slots
    units = sum(copies for size, copies in map(size_of, netlist.top.leaves()) if size == SINK)
    add_transistor(bench, "diodes", "bias bias vss", SINK, diodes)
    add_transistor(bench, "off", "vss bias vss", SINK, (units - diodes) // 2)
    _add_sink(bench, "on", "bias", (units - diodes) // 2)
    _add_sink(bench, "line", "bias")


class _Currents(NamedTuple):
    waveforms: Waveforms

    def over_time(self, name: str) -> Floats:
        amperes = self.waveforms.amperes(name)
        assert amperes is not None
        return np.abs(amperes)

    def last(self, name: str) -> float:
        return float(self.over_time(name)[-1])

    def argument(self, pair: str) -> float:
        """The x at which tanh(x) is the pair's split of its current."""
        return float(np.log(self.last(pair) / self.last(f"{pair}_other")) / 2)


def _figures(currents: _Currents) -> CellFigures:
    times, line = currents.waveforms.times, currents.over_time("line")
    lag = np.trapezoid((line[-1] - line) * (times > _GAIN_STEP), times)
    conductances = [currents.last(f"load{k}") / drop for k, drop in enumerate(_DROPS)]
    fall, conductance = np.polyfit(_DROPS, conductances, 1)
    volts = [_INPUT_VOLTS / currents.argument(pair) for pair in ("weak_pair", "pair")]
    pair_ohms, pair_volts = np.polyfit(_TAILS, volts, 1)
    return CellFigures(
        amperes_per_code=float((line[0] + line[-1]) / sum(_GAINS)),
        bias_rate=float(np.log(line[-1] / line[0]) / lag),
        load_ohms=float(1 / conductance),
        load_overdrive=float(-conductance / fall / 2),
        deepest_drop=float(SUPPLY - currents.waveforms.volts(["state"])[-1, 0]),
        farads=currents.last("capacitor") * _END / (_WIRE_VOLTS - _TAIL_VOLTS),
        pair_volts=float(pair_volts),
        pair_ohms=float(pair_ohms),
    )


def _sensitivities(currents: _Currents) -> Sensitivities:
    def shares(part: str, measure: Callable[[str], float]) -> Floats:
        return np.array([measure(f"{part}_{value}") / measure(part) - 1 for value in RANDOM_VALUES])

    return Sensitivities(
        *(shares(part, currents.last) for part in ("sink", "load")),
        *(shares(part, currents.argument) * _INPUT_VOLTS for part in ("pair", "comparator")),
    )
