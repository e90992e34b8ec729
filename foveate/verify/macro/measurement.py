"""A macro's area from its layout, and its time constants and power from ngspice."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from foveate.verify.macro.chip import MacroChip, make_chip
from foveate.verify.macro.sequence import AnnealSequence
from foveate_model.devices.description import DEFAULT_TIMEOUT
from foveate_model.machines.macro import Macro, saturating_gain
from foveate_model.machines.macro_program import AnnealStep
from foveate_spice.layout.routing import place_and_route
from foveate_spice.simulator.ngspice import run_bench

_USUAL_GAIN = 24


@dataclass(frozen=True, kw_only=True)
class MacroMeasurement:
    """Of the schematic of a `chip` with no mismatch, at the typical corner.

    `taus` has each cell's. It draws `watts` while it runs at a usual gain, with every word at half
    the greatest weight.
    """

    chip: MacroChip
    taus: tuple[float, ...]
    watts: float

    @classmethod
    def of(cls, macro: Macro, cells: str) -> Self:
        chip, word = make_chip(macro, cells, 0), (macro.greatest_weight + 1) // 2
        gain = min(int(saturating_gain((macro.machine.slots + 1) * word, word)), _USUAL_GAIN)
        sequence = AnnealSequence(macro, gain)
        sequence.add_steady_run(word, [AnnealStep(gain, word, dither) for dither in (0, -1)])
        waveforms = run_bench(chip.deck(sequence.pins.changes), DEFAULT_TIMEOUT)
        run, joules = sequence.running, sequence.energy(waveforms, sequence.running)
        assert joules is not None
        return cls(
            chip=chip,
            taus=tuple(sequence.taus(waveforms).tolist()),
            watts=joules / (run.end - run.start),
        )

    @cached_property
    def area_mm2(self) -> float:
        """It is not stored, so that it is always that of the layout which a sweep delivers."""
        netlist = self.chip.netlist
        layout = place_and_route(netlist.top, netlist.floorplan, netlist.shielded_pairs)
        return layout.width * layout.height / 1e12

    def stored(self) -> dict[str, Any]:
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        return own | {"chip": self.chip.stored()}

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> Self:
        chip = values["chip"]
        sensitivities = {part: np.array(x) for part, x in chip["sensitivities"].items()}
        chip = MacroChip.from_stored(chip | {"sensitivities": sensitivities})
        return cls(chip=chip, taus=tuple(values["taus"]), watts=values["watts"])
