"""The files that a co-simulation leaves in the user's folder."""

from foveate.build.verilog import verilog_files
from foveate.plots.names import ANSWER_PICTURE, SOLVE_PICTURES
from foveate.runs.provenance import FAILED_DECK, FAILED_LOG
from foveate.verify.arrays.spice_array import DECK
from foveate.verify.cosim.monitor import FILE, WAVES
from foveate.verify.cosim.relay import TRACE
from foveate_hdl.arrays import macro_adapter
from foveate_model.machines.machine import Machine
from foveate_model.storage import RUN_FILE
from foveate_spice.generators.arrays import netlist

PICTURE, TABLE = "loop.png", "visits.csv"
ADAPTER_FILE = f"{macro_adapter.NAME}.v"
_NETLISTS = netlist.FILE, netlist.FLAT_FILE, ADAPTER_FILE
OUTDATED = (
    *(*SOLVE_PICTURES, PICTURE, RUN_FILE, WAVES, TRACE),
    *(*_NETLISTS, DECK, FAILED_DECK, FAILED_LOG),
)
"""Those of an earlier run, which would not describe this one."""


def cosim_files(machine: Machine, *, is_analog: bool, waves: bool = False) -> list[str]:
    """All that a co-simulation of this machine may leave."""
    files = [*verilog_files(machine), FILE, TABLE, ANSWER_PICTURE, RUN_FILE]
    if is_analog:
        files += [DECK, PICTURE, *_NETLISTS * machine.is_paged]
    return files + [WAVES, TRACE] * waves
