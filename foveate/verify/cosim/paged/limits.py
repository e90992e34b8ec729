"""The longest runs of a paged machine that a co-simulation will begin."""

from foveate.verify.cosim.options import SimulatorOptions
from foveate_hdl.fabric.visits import Fabric
from foveate_hdl.host.job import Job
from foveate_model.machines.build import PHASES
from foveate_model.machines.words import codes
from foveate_model.support.errors import InputError
from foveate_sim.fabric.clocks.arrays import run_clocks
from foveate_spice.generators.fixed.limits import MAX_NEURON_TAUS, MAX_PHASES

CLOCKS_A_SECOND = 2_000_000
"""Several times what Verilator reaches."""
MAX_HELD_CELL_TAUS = 100_000_000
"""In one deck. ngspice takes long steps while the cells hold, but keeps every one."""


def require_few_clocks(job: Job, timeout: float) -> None:
    seconds, clocks = max(timeout, SimulatorOptions.timeout), _least_clocks(job)
    if clocks > CLOCKS_A_SECOND * seconds:
        raise InputError(
            f"the run has at least {clocks:,} clocks, which no simulator makes in {seconds:g} s; "
            "lower --visits, --dwell or the options that count clocks, or raise --timeout"
        )


def _least_clocks(job: Job) -> int:
    """A tick with noise makes all its visits, while one with none may end at once."""
    build = job.build
    run = run_clocks(Fabric.latencies(build).array, job.dwell_count)
    visit = len(PHASES) * (build.machine.timing.dead_clocks + 2) + run
    ticks = job.schedule.ticks(job.visits)
    return visit * sum(visits for _, noise, visits in ticks if codes(noise, job.numbers.noise))


def require_short_decks(job: Job) -> None:
    cells, timing = job.build.cells, job.build.machine.timing
    if job.dwell > (longest := min(MAX_PHASES, MAX_NEURON_TAUS // cells)):
        raise InputError(
            f"the dwell is {job.dwell:g} τ, and a deck of {cells:,} cells takes {longest:,}; "
            "lower --dwell"
        )
    converting = timing.dac_clocks + timing.adc_clocks + 3 * timing.dead_clocks
    held = len(PHASES) * timing.dead_clocks + converting * cells // timing.converters
    if (taus := held // timing.tau_clocks) > (longest := MAX_HELD_CELL_TAUS // cells):
        raise InputError(
            f"the cells hold for about {taus:,} τ in a visit, and a deck of {cells:,} cells takes "
            f"{longest:,}; lower --dead-clocks, --dac-clocks or --adc-clocks, or raise --tau-clocks"
        )
