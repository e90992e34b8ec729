"""Finding the offsets of an analog array's cells through its port, whatever stands behind it."""

import math
from functools import partial
from itertools import count

import numpy as np

from foveate.verify.arrays.workload import Workload
from foveate_model.devices.chips import MAX_CHIPS
from foveate_model.devices.trimming import QUIET_TAUS, Trims, mean_error
from foveate_model.machines.words import quantised
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.support.types import Floats
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays.converters import ArrayConverters
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.readout import load_waits


def tester_workload(design: ArrayDesign) -> Workload:
    """All the cells, with noise of the chip's own that no problem's run shares."""
    noise = Noise(design.seed, MAX_CHIPS + design.chip)
    return Workload(np.arange(design.build.cells), Schedule(), noise)


def measure_trims(array: ArrayModel, design: ArrayDesign) -> Trims:
    """`array` is untrimmed, and has the tester's workload.

    With no links, a cell moves from its load to its bias. So the reading after one clock shows
    mostly the load's offset, and that after a long run mostly the bias's.
    """
    size, word, converters = design.build.cells, design.numbers.state, ArrayConverters(design)
    cells, runs, tau_clocks = np.arange(size), count(), design.build.machine.timing.tau_clocks
    no_links = np.zeros(size + 1, np.uint32), np.zeros(0, np.uint32), np.zeros(0)
    loading = load_waits(design.build, size)[0] / tau_clocks

    def error_at(taus: float, aim: float) -> Floats:
        u, kept = quantised(np.full(size, aim * design.state_scale), word), math.exp(-taus)
        array.load(cells, u)
        array.connect(Links(*no_links, -u), cells, cells, np.array([0, size]))
        array.hold(loading)
        array.run(Dwell(next(runs) * math.ceil(QUIET_TAUS), taus, gain=1.0, noise=0.0))
        flawless = kept * converters.loads(cells, u) - (1 - kept) * converters.biases(cells, -u)
        return quantised(array.sample(cells)[0], word) - flawless

    lengths = np.array([1 / tau_clocks, QUIET_TAUS])
    errors = [mean_error(partial(error_at, taus), design.devices) for taus in lengths]
    effects = np.column_stack([np.exp(-lengths), np.exp(-lengths) - 1])
    return Trims(*np.linalg.solve(effects, np.negative(errors)))
