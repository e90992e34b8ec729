"""The wires between a fabric and its array, under the names that every back end gives them."""

from dataclasses import dataclass

from foveate_model.errors import InputError
from foveate_model.machine import Machine


@dataclass(frozen=True)
class Pin:
    """A wire or a bus that the fabric drives."""

    name: str
    width: int
    meaning: str


def array_port(machine: Machine) -> tuple[Pin, ...]:
    """The pins of a torus's array. A cell is enabled when its column and its row both are."""
    if machine.kind != "torus":
        raise InputError(f"{machine} has no array port; use torus:WxH")
    columns, rows = machine.shape
    return (
        Pin("array_run", 1, "the enabled cells integrate; otherwise they hold"),
        Pin("array_column_enable", columns, "bit i: column i holds neurons"),
        Pin("array_row_enable", rows, "bit j: row j holds neurons"),
        Pin("array_column_join", columns, "bit i: column i is linked to the next"),
        Pin("array_row_join", rows, "bit j: row j is linked to the next"),
    )
