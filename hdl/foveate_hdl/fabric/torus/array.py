"""The wiring of a torus's digital array."""

from amaranth import Array, Cat, Module

from foveate_hdl.arrays.digital import DigitalArray
from foveate_model.machines.words import index_bits
from foveate_model.network.mesh import DIRECTIONS


class DigitalTorus(DigitalArray):
    """A mesh of cells that step by the two colours of a chessboard, as their neurons lie on it."""

    def _wire(self, m: Module) -> None:
        switches, strobes = self.fabric.switches, self._strobes
        width, height = self._build.machine.shape
        direction = strobes.slot[: index_bits(len(DIRECTIONS))]
        columns, rows = switches.array_column_enable, switches.array_row_enable
        column_joins, row_joins = switches.array_column_join, switches.array_row_join
        odd_columns, odd_rows = switches.parities[:width], switches.parities[width:]
        for number, cell in enumerate(self._cells):
            row, column = divmod(number, width)
            colour = odd_columns[column] ^ odd_rows[row]
            neighbours = Array(
                self._cells[(row + down) % height * width + (column + across) % width].change
                for across, down in DIRECTIONS.values()
            )
            joins = Cat(
                column_joins[column - 1], column_joins[column], row_joins[row - 1], row_joins[row]
            )
            m.d.sync += [
                cell.moves.eq(
                    columns[column] & rows[row] & (strobes.priming | (colour == self._turn))
                ),
                cell.is_linked.eq(joins.bit_select(direction, 1) & columns[column] & rows[row]),
                cell.heard.eq(neighbours[direction]),
            ]
