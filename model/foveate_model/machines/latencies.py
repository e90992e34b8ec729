"""The form in which a paged machine's components report their timing to its cycle model.

The figures are all in clocks, and are the components' own: see `Fabric.latencies`.
"""

from typing import NamedTuple


class DigitalLatencies(NamedTuple):
    """A digital array's timing."""

    priming: int
    """What a run takes beyond its steps."""
    step: int
    """For every cell to step once."""
    sample: int
    """From `convert` to the first cell's sample. The others follow, one a clock."""


class AnalogLatencies(NamedTuple):
    """The timing of an analog array's interface."""

    setting: int
    """From a setting to the pins."""
    load: int
    """From a load to its converter."""
    load_job: int
    """For which a load keeps its converter."""
    release: int
    """From the start of that job until the cell holds its new state."""
    start: int
    """From `run` to the dwell."""
    convert: int
    """From `convert` until the first cell's converter is asked."""
    sample_job: int
    """For which a sample keeps its converter."""
    sample: int
    """From the start of that job to the sample."""


class AdapterLatencies(NamedTuple):
    """The timing of a macro's adapter, which takes the settings and the loads one by one."""

    waking: int
    """From the first gain until it takes any."""
    setting: int
    clearing: int
    """For a cell to lose its links."""
    load: int


class TorusLatencies(NamedTuple):
    """The timing of a torus's own parts."""

    bank_period: int | None
    """Of the banks that give a neuron's neighbours on one clock, if it has them."""
    scan: int
    """From a pulse to the first request for a rectangle of the mesh."""
    listing: int
    """From a pulse to the first request for the window's cells."""
    rows: int
    """From a request to its row's first beat."""
    write_pause: int
    """Left after each row, for a memory that cannot read and write at once."""
    bids: int
    """From a bid until its change is known."""
    block_totals: int
    """From a change until it is in its first block's total."""
    block_search: int
    """From the last block's address until the best is known."""
    roll_reads: int
    """For the bids along one side of a window."""
    roll_lines: int
    """For each column that the search of rolls goes up."""
    roll_search: int
    """From the last read until the best roll is known."""
    move: int
    """For the window to move."""
    line_settling: int
    """From a link until its pixel's lines are stored."""
    settling_pause: int
    """Left after each row whose lines settle."""
    line_weights: int
    """From a row to its new weights."""


class CrossbarLatencies(NamedTuple):
    """The timing of a crossbar's own parts."""

    stores_fields: bool
    """Otherwise a neuron's row is read for each bid."""
    scan: int
    """From a pulse to the first request for every neuron, or for those that moved."""
    listing: int
    """From a pulse to the first request for the residents."""
    replay: int
    """From a pulse to the first neuron of the worklist."""
    rows: int
    """From a request to its row's first beat."""
    shortest_row: int
    """From one row to the next, which is looked up meanwhile."""
    field_read: int
    """From a neuron's label to its record and its stored field."""
    field_write: int
    """From a beat until a stored field has it."""
    queue: int
    """From a bid to the queue's head."""
    naming: int
    """For each winner, beside its way through the queue."""
    placing: int
    """For each cell, when the winners are placed."""


class Latencies(NamedTuple):
    """The timing of a whole paged machine."""

    step_overhead: int
    """What a step takes beyond its job, and a phase beyond its steps."""
    least_job: int
    """For which a step waits, to see whether its job is busy."""
    gathering: int
    """From the last clock of a pass until its step no longer sees it busy."""
    fetch: int
    """To read a tick's levels."""
    field: int
    """From a row's last beat to its field."""
    scorer: int
    """From a field to its bid."""
    load: int
    """From a newcomer's first beat to its load."""
    loader: int
    """From a field until the array has the bias."""
    write_back: int
    """From a sample until it is stored."""
    array: DigitalLatencies | AnalogLatencies
    focus: TorusLatencies | CrossbarLatencies
    adapter: AdapterLatencies | None = None
