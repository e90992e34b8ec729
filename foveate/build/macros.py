"""The macro that a user's machine and options describe."""

from typing import Any

from foveate.build.design import Design, given, machine_of
from foveate_model.machines.compatibility import refuse_options, require_fabric
from foveate_model.machines.machine import Machine
from foveate_model.machines.macro import MOST_WEIGHT_BITS, USUAL_WEIGHT_BITS, Macro
from foveate_model.support.errors import InputError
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
        build, weight_bits = machine.build, machine.build.machine.words.weight_bits
        if build.array != "analog" or build.line_phase:
            raise InputError("a macro is an analog array of spins; use opamp cells, or none")
        if weight_bits > MOST_WEIGHT_BITS:
            raise InputError(
                f"the Design has {weight_bits}-bit weights, and a macro takes {MOST_WEIGHT_BITS} "
                f"at most; give Design(…, weight_bits={USUAL_WEIGHT_BITS}), or name the machine"
            )
    return Macro(require_fabric(machine_of(machine)), **given(weight_bits=weight_bits))
