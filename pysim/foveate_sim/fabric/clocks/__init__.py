"""The cycle model: the clocks that the Verilog takes, from what each of the model's visits does.

Each term stands for a part of `foveate_hdl` that has the same name. docs/fabric.md adds them up.
"""

from foveate_model.machines.build import Build
from foveate_sim.fabric.clocks.crossbar import CrossbarClocks
from foveate_sim.fabric.clocks.torus import MembraneClocks, TorusClocks
from foveate_sim.fabric.clocks.visits import ClockSettings, FabricClocks
from foveate_sim.paging.sparse import SparseFabricModel

CYCLE_MODELS: dict[str, type[FabricClocks]] = {"torus": TorusClocks, "crossbar": CrossbarClocks}


def clocks_of(build: Build, settings: ClockSettings, fabric: SparseFabricModel) -> FabricClocks:
    model = MembraneClocks if build.line_phase else CYCLE_MODELS[build.machine.kind]
    return model(build, settings, fabric)
