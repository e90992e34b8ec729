"""The macro that a user's machine and options describe."""

from typing import Any

from foveate.build.design import Design, given, machine_of
from foveate_model.machines.compatibility import refuse_options, require_fabric
from foveate_model.machines.machine import Machine
from foveate_model.machines.macro import Macro
from foveate_model.support.settings import one_of
from foveate_spice.tech import technologies


def is_macro(machine: Machine, cells: str | None) -> bool:
    """Whether that machine's array, in those cells, is a programmable macro of transistors."""
    return machine.is_paged and cells in list(technologies("macro"))


def refuse_macro_options(**options: Any) -> None:
    macros = f"a paged --machine and --cells {one_of(technologies('macro'))}"
    refuse_options("a circuit that is no macro", f"drop that, or give {macros}", **options)


def macro_of(machine: str | Design, weight_bits: int | None = None) -> Macro:
    """A `Design` gives its own width of a weight."""
    if isinstance(machine, Design):
        refuse_options("a call with a Design", "give it to Design(…)", weight_bits=weight_bits)
        weight_bits = machine.build.machine.words.weight_bits
    return Macro(require_fabric(machine_of(machine)), **given(weight_bits=weight_bits))
