"""The sequences of pin levels that program a macro, anneal it and read it."""

from collections.abc import Iterable

from foveate_model.machines.macro import SENSE_CLOCKS, STEP_CLOCKS, Macro, macro_pin
from foveate_model.machines.macro_program import AnnealStep, MacroProgram
from foveate_spice.ir.waveforms import Change


class PinSequence:
    """The `changes` of a macro's inputs so far, which all start low. Times are in its clocks."""

    def __init__(self, macro: Macro) -> None:
        self._macro, self.now = macro, 0
        self._pins = {pin.name: 0 for pin in macro.pins if not pin.from_array}
        self.changes: list[Change] = []

    def hold(self, clocks: int, **pins: int) -> None:
        """Set some pins, and keep them all for so long."""
        self._pins = self._pins | pins
        self.changes.append((self.now, self._pins))
        self.now += clocks

    def write(self, word: int, **address: int) -> None:
        self._strobe("write", 1, word, address)

    def load(self, word: int, clocks: int, **address: int) -> None:
        self._strobe("load", clocks, word, address)

    def _strobe(self, pin: str, clocks: int, word: int, address: dict[str, int]) -> None:
        """The address and the word are steady for a clock before the strobe, and one after."""
        self.hold(
            1, **{"all_cells": 0, "all_slots": 0, **address}, sign=word < 0, magnitude=abs(word)
        )
        self.hold(clocks, **{pin: 1})
        self.hold(1, **{pin: 0})

    def clear(self) -> None:
        """A cell at a time: the data lines cannot overpower every word at once."""
        for cell in range(self._macro.machine.cells):
            self.write(0, cell_address=cell, all_slots=1)

    def program(self, program: MacroProgram) -> None:
        """Write the words that are not zero, and set the switches."""
        for cell, slot in zip(*program.words.nonzero(), strict=True):
            self.write(
                int(program.words[cell, slot]), cell_address=int(cell), slot_address=int(slot)
            )
        self.hold(1, magnitude=0, **{macro_pin(pin): x for pin, x in program.switches.items()})

    def anneal(self, steps: Iterable[AnnealStep]) -> None:
        for step in steps:
            self.hold(STEP_CLOCKS, run=1, **step._asdict())

    def read(self) -> None:
        """Hold the cells, and latch their signs."""
        self.hold(SENSE_CLOCKS, run=0, sense=1)
        self.hold(1, sense=0)
