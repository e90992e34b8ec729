"""Trimming an analog array: measuring its cells' offsets, on its fast model or in ngspice."""

import math
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from foveate.verify.arrays.workload import Workload
from foveate_model.devices.chips import MAX_CHIPS
from foveate_model.devices.trimming import QUIET_TAUS, Trims, mean_error
from foveate_model.machines.words import quantised
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.support.errors import ToolError
from foveate_model.support.types import Floats
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.tester_pins import load_waits, visit_pins
from foveate_spice.run.array_visits import ArraySimulation


def tester_workload(design: ArrayDesign) -> Workload:
    """All the cells, with noise of the chip's own that no problem's run shares."""
    noise = Noise(design.seed, MAX_CHIPS + design.chip)
    return Workload(np.arange(design.build.cells), Schedule(), noise)


def model_trims(array: ArrayModel, design: ArrayDesign) -> Trims:
    """The trims of a model of the chip, which is untrimmed and has the tester's workload."""
    size = design.build.cells
    cells, no_links = np.arange(size), np.zeros(size + 1, np.uint32)

    def visit(u: Floats, dwell: Dwell) -> Floats:
        array.load(cells, u)
        array.connect(Links(no_links, no_links[:0], u[:0], -u), cells, cells, np.array([0, size]))
        array.hold(load_waits(design))
        array.run(dwell)
        return array.sample(cells)[0]

    return _measure(visit, design)


def circuit_trims(design: ArrayDesign, folder: Path, timeout: float) -> Trims:
    """The trims of the netlist in `folder`, with a tester on its pins in place of the fabric."""
    converters, work = ArrayConverters(design), tester_workload(design)
    circuit, weights = ArraySimulation(converters, folder, timeout), np.zeros(len(design.links))

    def visit(u: Floats, dwell: Dwell) -> Floats:
        clock = (circuit.clock or 0) + 1
        pins = visit_pins(design, u, weights, -u, dwell.gain, dwell.duration, clock)
        recording = circuit.visit(pins, work.noises(design, dwell, work.cells, work.cells))
        return converters.readings(recording.sampled)[:, 0]

    try:
        return _measure(visit, design)
    except ToolError as error:
        raise ToolError(f"while trimming, {error}") from None


def _measure(visit: Callable[[Floats, Dwell], Floats], design: ArrayDesign) -> Trims:
    """`visit` loads every cell with u, sets its bias to −u, runs with no links, and reads u back.

    With no links, a cell moves from its load to its bias. So the reading after one clock shows
    mostly the load's offset, and that after a long run mostly the bias's.
    """
    size, word, converters = design.build.cells, design.numbers.state, ArrayConverters(design)
    cells, runs, tau_clocks = np.arange(size), count(), design.build.machine.timing.tau_clocks

    def error_at(taus: float, aim: float) -> Floats:
        u, kept = quantised(np.full(size, aim * design.state_scale), word), math.exp(-taus)
        reading = visit(u, Dwell(next(runs) * math.ceil(QUIET_TAUS), taus, gain=1.0, noise=0.0))
        flawless = kept * converters.loads(cells, u) - (1 - kept) * converters.biases(cells, -u)
        return quantised(reading, word) - flawless

    lengths = np.array([1 / tau_clocks, QUIET_TAUS])
    errors = [mean_error(partial(error_at, taus), design.devices) for taus in lengths]
    effects = np.column_stack([np.exp(-lengths), np.exp(-lengths) - 1])
    return Trims(*np.linalg.solve(effects, np.negative(errors)))
