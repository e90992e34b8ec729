"""The switching fabric: the visit loop that all machines share, and a folder for each machine."""

from foveate_hdl.fabric.crossbar.topology import CrossbarTopology
from foveate_hdl.fabric.topology import Topology
from foveate_hdl.fabric.torus.topology import TorusTopology
from foveate_model.machines.build import Build

TOPOLOGIES: dict[str, type[Topology]] = {"torus": TorusTopology, "crossbar": CrossbarTopology}


def topology_of(build: Build) -> Topology:
    return TOPOLOGIES[build.machine.kind](build)
