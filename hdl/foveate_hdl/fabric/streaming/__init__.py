"""The streaming machines' logic: what they share, and a folder for each."""

from typing import Any

from foveate_hdl.fabric.streaming.lattice.topology import LatticeTopology
from foveate_hdl.fabric.streaming.sparse.topology import SparseTopology
from foveate_hdl.fabric.streaming.topology import StreamingTopology
from foveate_model.machines.streaming.machine import StreamingMachine

TOPOLOGIES: dict[str, type[StreamingTopology[Any]]] = {
    "lattice": LatticeTopology,
    "sparse": SparseTopology,
}


def streaming_topology(machine: StreamingMachine[Any]) -> StreamingTopology[Any]:
    return TOPOLOGIES[machine.kind](machine)
