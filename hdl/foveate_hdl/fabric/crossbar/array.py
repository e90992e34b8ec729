"""The wiring of a crossbar's digital array."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal

from foveate_hdl.arrays.digital import DigitalArray
from foveate_model.machines.array_port import clear_slot


class DigitalCrossbar(DigitalArray):
    """An array whose cells step one by one, and broadcast each change on one bus."""

    def _wire(self, m: Module) -> None:
        port, strobes, cells = self.fabric, self._strobes, self._cells
        setting = port.settings.payload
        heard: Any = Signal.like(cells[0].heard)
        cleared = Signal(len(cells))
        written = Signal(len(cells))
        is_clearing = port.settings.valid & (setting.slot == clear_slot(self._build))
        m.d.sync += [
            heard.eq(Array(cell.change for cell in cells)[strobes.slot]),
            cleared.eq(Cat(is_clearing & (setting.cell == x) for x in range(len(cells)))),
            written.eq(Cat(setting.slot == x for x in range(len(cells)))),
        ]
        for number, cell in enumerate(cells):
            links = Signal(len(cells), name=f"links_{number}")
            takes_turn = strobes.priming | (self._turn == number)
            m.d.comb += cell.heard.eq(heard)
            m.d.sync += [
                links.eq(
                    Mux(cleared[number], 0, links & ~cleared) | Mux(cell.takes_code, written, 0)
                ),
                cell.moves.eq(port.switches.array_enable[number] & takes_turn),
                cell.is_linked.eq(links.bit_select(strobes.slot, 1)),
            ]
