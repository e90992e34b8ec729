"""The cycle model: the clocks that the Verilog takes, from what each of the model's visits does.

It counts the rows and steps of each phase, and is given the latencies that the components state.
"""

from foveate_model.machines.build import Build
from foveate_model.machines.crossbar import Crossbar
from foveate_model.machines.torus import Torus
from foveate_sim.fabric.clocks.crossbar import CrossbarClocks
from foveate_sim.fabric.clocks.torus import LinePhaseClocks, TorusClocks
from foveate_sim.fabric.clocks.visits import ClockSettings, FabricClocks
from foveate_sim.paging.sparse import SparseFabricModel

# By the kind of machine, and by whether it is built with a line phase.
_CLOCKS: dict[tuple[str, bool], type[FabricClocks]] = {
    (Crossbar.kind, False): CrossbarClocks,
    (Torus.kind, False): TorusClocks,
    (Torus.kind, True): LinePhaseClocks,
}


def clocks_of(build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> FabricClocks:
    return _CLOCKS[build.machine.kind, build.line_phase](build, settings, fabric)
