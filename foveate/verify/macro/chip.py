"""One chip of a macro: its transistors in a deck, and its fitted cells in the model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from foveate.build.layout import EXTRACTED
from foveate.build.macros import macro_of
from foveate.runs import records
from foveate.verify.macro.sequence import AnnealSequence
from foveate_model.devices.chips import MAX_CHIPS
from foveate_model.devices.description import DEFAULT_TIMEOUT
from foveate_model.devices.macro_cells import CellErrors, CellFigures, Sensitivities
from foveate_model.machines.compatibility import refuse_options
from foveate_model.machines.macro import CLOCK_SECONDS, Macro
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Floats
from foveate_spice.generators.macro.characterisation import characterise
from foveate_spice.generators.macro.deck import macro_deck
from foveate_spice.generators.macro.mismatch import MacroLot
from foveate_spice.generators.macro.netlist import MacroNetlist, comparator_nets
from foveate_spice.ir.circuit import Circuit
from foveate_spice.ir.deck import Deck
from foveate_spice.ir.waveforms import Change
from foveate_spice.layout.extraction import read_extracted
from foveate_spice.simulator.ngspice import run_bench
from foveate_spice.tech import technology_for
from foveate_spice.tech.sky130.flat_deck import Process

MOST_SIMULATED_COUPLERS = 256
"""ngspice's time grows faster than their number."""

_RECORDS: dict[str, type] = {
    "process": Process,
    "figures": CellFigures,
    "sensitivities": Sensitivities,
}


@dataclass(frozen=True, kw_only=True)
class MacroChip:
    """Chip `number` of the `lot` that a seed draws. With no number it has no mismatch."""

    machine: str
    weight_bits: int
    cells: str
    process: Process
    figures: CellFigures
    sensitivities: Sensitivities
    lot: int
    number: int | None
    extracted: bool
    warnings: tuple[str, ...]
    layout: Circuit | None = None
    """The extracted circuit. A stored chip has none, since its deck is already written."""

    @cached_property
    def macro(self) -> Macro:
        return macro_of(self.machine, self.weight_bits)

    @cached_property
    def netlist(self) -> MacroNetlist:
        return MacroNetlist(self.macro)

    @cached_property
    def _lot(self) -> MacroLot:
        return MacroLot(self.netlist, self.lot)

    def deck(
        self,
        changes: Sequence[Change],
        start: Mapping[str, float] | None = None,
        clock_seconds: float = CLOCK_SECONDS,
    ) -> Deck:
        normals_of = None if self.number is None else self._lot.normals_of(self.number)
        circuit = self.layout or self.netlist.top
        return macro_deck(
            self.netlist, circuit, self.process, normals_of, changes, start, clock_seconds
        )

    def measure_taus(self, gain: int, timeout: float) -> Floats:
        """Each cell's time constant, from a deck that does nothing else."""
        sequence = AnnealSequence(self.macro, gain)
        return sequence.taus(run_bench(self.deck(sequence.pins.changes), timeout))

    def errors(self, numbers: Sequence[int | None] | None = None) -> CellErrors:
        """Of this chip, or of those of its lot with these `numbers`."""
        return self._lot.errors(numbers or [self.number], self.sensitivities)

    def stored(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {name: vars(values[name]) for name in _RECORDS} | {"layout": None}

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> Self:
        return cls(**values | {name: kind(**values[name]) for name, kind in _RECORDS.items()})


def require_simulable(macro: Macro) -> Macro:
    if (couplers := macro.machine.couplers) > MOST_SIMULATED_COUPLERS:
        raise InputError(
            f"{macro.machine} has {couplers:,} couplers, which is too large to simulate in "
            f"transistors; the limit is {MOST_SIMULATED_COUPLERS}, as in crossbar:16 or torus:8x8"
        )
    return macro


def make_chip(
    macro: Macro,
    cells: str | None,
    lot: int,
    *,
    corner: str | None = None,
    temperature: float | None = None,
    mismatch: bool = False,
    chip: int = 0,
    layout: str | os.PathLike[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **refused: Any,
) -> MacroChip:
    """Check a user's options, and fit the model's cells in ngspice.

    The `refused` options are those of other circuits, such as `devices`.
    """
    technology = technology_for(cells, use="macro", corner=corner, temperature=temperature)
    refuse_options("a macro", "drop that", **refused)
    number = require_count("the chip's number", chip, least=0, most=MAX_CHIPS - 1)
    if number and not mismatch:
        raise InputError("with no mismatch, every chip is the same; give --mismatch")
    netlist, process = MacroNetlist(macro), Process(**technology.conditions or {})
    extracted = None if layout is None else _extracted_circuit(layout, netlist)
    figures, sensitivities = characterise(netlist, process, timeout)
    return MacroChip(
        machine=str(macro.machine),
        weight_bits=macro.weight_bits,
        cells=technology.name,
        process=process,
        figures=figures,
        sensitivities=sensitivities,
        lot=lot,
        number=number if mismatch else None,
        extracted=extracted is not None,
        warnings=() if layout is None else _failed_checks(Path(layout)),
        layout=extracted,
    )


def _failed_checks(layout: Path) -> tuple[str, ...]:
    """A warning, if the layout's own result says that it failed."""
    found = records.read(file) if (file := layout / records.RESULT).is_file() else {}
    has_failed = bool(found.get("drc_errors")) or found.get("lvs_matches") is False
    return (f"the layout in {layout} failed its DRC or its LVS",) * has_failed


def _extracted_circuit(layout: str | os.PathLike[str], netlist: MacroNetlist) -> Circuit:
    """The netlist that `foveate layout` extracted into that folder, if it is of this macro."""
    if not (file := Path(layout, EXTRACTED)).is_file():
        raise InputError(
            f"{layout} holds no {EXTRACTED}; write it with `foveate layout`, which needs Magic"
        )
    own, macro = netlist.top, netlist.macro
    comparators = {net for cell in range(macro.machine.cells) for net in comparator_nets(cell)}
    circuit = read_extracted(file, exact=comparators)
    if circuit.name != own.name or set(circuit.ports) != set(own.ports):
        raise InputError(
            f"{file} holds {circuit.name!r:.60}, which is not the macro of {macro.machine} with "
            f"{macro.weight_bits}-bit weights; give the layout's own --machine and --weight-bits"
        )
    return circuit
