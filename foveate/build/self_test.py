"""The short run that a design's testbench makes, and its end on the bit-exact model."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from foveate.build.design import Design
from foveate.build.jobs import PlannedJob
from foveate.build.prediction import predict_end
from foveate.build.recording import RecordedLoad, record_load
from foveate_hdl.fabric.streaming.datapath import STATES
from foveate_hdl.fabric.tables import Entries, paired
from foveate_hdl.host.register_map import WORD_BITS, WORD_BYTES, AddressMap
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_hdl.soc.testbench import BenchRun, ExpectedWord
from foveate_model.formats.python_data import ising_of
from foveate_model.machines.build import Build
from foveate_model.machines.words import codes
from foveate_model.network.mesh import Mesh
from foveate_model.network.noise import mix
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.membrane import Membrane
from foveate_model.structure.mesh import neighbour_table
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Ints
from foveate_sim.paging.arrays import ArrayModel

_VISITS, _TICKS, _SWEEPS = 6, 3, 8
_DWELL_COUNT = 2


class ConstantArray(ArrayModel):
    """The testbench's stand-in for an analog array: every cell is read as the same codes."""

    def __init__(self, job: PlannedJob) -> None:
        self.shape, self._grids = job.mapping.shape, (job.numbers.state, job.numbers.output)
        u, v = (max(round(grid.limit * grid.scale / 3), 1) for grid in self._grids)
        self.codes = u, v

    def load(self, cells: Ints, u: Floats) -> None:
        """It keeps no state."""

    def connect(self, *links: Any) -> None:
        """It has no links."""

    def run(self, dwell: Any) -> int:
        return 1

    def sample(self, cells: Ints) -> tuple[Floats, Floats]:
        pairs = zip(self.codes, self._grids, strict=True)
        u, v = (np.full(len(cells), code / grid.scale) for code, grid in pairs)
        return u, v


def bench_run(design: Design, layout: AddressMap) -> BenchRun:
    """A spin glass on a mesh, or a noisy image, with a few more neurons than there are cells."""
    mesh, load = _largest_that_fits(design, layout)
    job, samples = load.job, None
    if isinstance(job, StreamingJob):
        end, rows, table = predict_end(job.run), job.run.program.order, job.topology.tables[STATES]
        states = {STATES: table.entries(rows, state=end.memory["states"][rows])}
        length = f"{_SWEEPS} sweeps"
    else:
        array = ConstantArray(job) if job.build.array == "analog" else None
        end, grids = predict_end(job, array), (job.numbers.state, job.numbers.output)
        pairs = zip((end.memory["states"], end.memory["outputs"]), grids, strict=True)
        words = paired(*(codes(values, grid) % 2**grid.bits for values, grid in pairs))
        states, samples = {"neuron_state": (job.addresses, words)}, array.codes if array else None
        length = f"{_VISITS} visits"
    return BenchRun(
        description=f"{length} of a random problem on a mesh of {mesh.width}x{mesh.height}",
        writes=load.writes,
        clocks=end.counters["clocks"],
        expected=[*_expected(layout, states, end.exact_counters)],
        samples=samples,
    )


def _expected(
    layout: AddressMap, states: Mapping[str, Entries], counters: Mapping[str, int]
) -> Iterator[ExpectedWord]:
    for name, (places, words) in states.items():
        for place, word in zip(places.tolist(), words.tolist(), strict=True):
            address = (layout.windows[name].address + place) * WORD_BYTES
            yield ExpectedWord(address, word, f"{name}[{place}]")
    for name, count in counters.items():
        address = layout.registers[f"{name}_low"].address * WORD_BYTES
        yield ExpectedWord(address, count % 2**WORD_BITS, f"the count of {name}")


def _largest_that_fits(design: Design, layout: AddressMap) -> tuple[Mesh, RecordedLoad]:
    """Only loading can tell: a sparse machine's room depends on the graph's timetable."""
    hosted, run = design.hosted, dict[str, Any](cycles=_SWEEPS)
    if isinstance(hosted, Build):
        run = {"visits": _VISITS, "cycles": _TICKS, "dwell": _DWELL_COUNT / hosted.counts_in_tau}
    machine = hosted.machine if isinstance(hosted, Build) else hosted
    width = height = math.isqrt(2 * machine.cells) + 2
    if machine.mesh:
        across, down = machine.shape if machine.is_paged else (2 * machine.cells, 2)
        width, height = min(across + 2, machine.mesh.width), min(down + 2, machine.mesh.height)
    while True:
        problem = _problem(design, mesh := Mesh(width, height))
        try:
            return mesh, record_load(design, layout, problem, **run)
        except InputError:
            if width == height == 1:
                raise
            width, height = (width * 3 // 4, height) if width > height else (width, height * 3 // 4)


def _problem(design: Design, mesh: Mesh) -> Solvable:
    """It is the same on every computer and with every numpy."""
    size = mesh.width * mesh.height
    draws = (mix(np.arange(1, 5 * size + 1)) % 256).astype(np.int64).reshape(size, 5)
    if design.keywords.get("membrane"):
        return Membrane.from_image(draws[:, 0].reshape(mesh.height, mesh.width) / 255, None, None)
    signs, table = np.where(draws < 128, -1.0, 1.0), neighbour_table(mesh)
    neurons, ways = np.nonzero(table > np.arange(size)[:, None])
    couplings = csr_array((signs[neurons, ways], (neurons, table[neurons, ways])), (size, size))
    biases = signs[:, -1] * (design.keywords.get("bias_bits") != 0)
    return ising_of(couplings + couplings.T, biases, maximize=False)
