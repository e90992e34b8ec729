"""The machines, by name. `machine.py` has their interface, and `compatibility.py` the refusals."""

from dataclasses import fields

from foveate_model.machines.crossbar import Crossbar
from foveate_model.machines.full import FullMachine
from foveate_model.machines.machine import Machine
from foveate_model.machines.streaming.lattice import Lattice
from foveate_model.machines.streaming.sparse import Sparse
from foveate_model.machines.timing import Timing
from foveate_model.machines.torus import Torus
from foveate_model.machines.virtual import VirtualMachine
from foveate_model.machines.words import Words
from foveate_model.network.mesh import parse_shape
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of

MACHINES: dict[str, type[Machine]] = {
    machine.kind: machine
    for machine in (FullMachine, VirtualMachine, Torus, Crossbar, Lattice, Sparse)
}
DESIGN_OPTIONS = (
    *("mesh", "neurons", "links", "array", "memory", "membrane", "bias_bits"),
    *(field.name for field in (*fields(Words), *fields(Timing))),
)
"""Those that are fixed when a machine is built, beside its name and its dynamics."""


def parse_machine(text: str) -> Machine:
    """The machine that a name such as `full` or `torus:8x8` stands for."""
    name, colon, size = str(text).partition(":")
    machine = MACHINES.get(name.strip().lower())
    shape = parse_shape(size) if colon else ()
    if machine is None or shape is None or len(shape) != len(machine.sizes):
        forms = one_of(machine.syntax for machine in MACHINES.values())
        raise InputError(f"{str(text)!r} is not a machine; write {forms}, such as torus:8x8")
    return machine(shape)
