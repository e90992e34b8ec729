"""Where a torus keeps its bids: in each neuron's record, or in a bank for each column of cells."""

from abc import ABC, abstractmethod
from typing import Any

from amaranth import Array, Module, Mux, signed
from amaranth.lib.wiring import In, Member, Out, Signature

from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.torus.axis import axis_ports
from foveate_hdl.fabric.torus.rows import mesh_address
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.logic import is_below, quotient, times
from foveate_hdl.lib.pipeline import Pipeline, tree_levels
from foveate_hdl.lib.ram import MemoryTable, Ram, read_port
from foveate_hdl.lib.streams import send, steady_stream


def bid_changes(rows: RowFormat) -> Any:
    """By how much a neuron's bid has risen."""
    return steady_stream(neuron=rows.label_bits, rise=signed(rows.bid_bits + 1))


def totals_port(rows: RowFormat) -> Signature:
    """A reader's side: the `total` of a run of bids east from a `neuron`, or 0 if not enabled."""
    bits = rows.bid_bits + tree_levels(rows.build.machine.shape[0])
    return Signature({"enable": Out(1), "neuron": Out(rows.label_bits), "total": In(bits)})


class PriorityStore(Unit, ABC):
    """A store that takes `bids`, gives their `changes`, and has a port for the `totals` of runs.

    While the run `is_fresh`, every bid was 0.
    """

    def __init__(self, rows: RowFormat, read_latency: int, **ports: Member) -> None:
        self._rows, self._read_latency = rows, read_latency
        super().__init__(
            **axis_ports(rows.build.machine),
            bids=In(rows.bids),
            changes=Out(bid_changes(rows)),
            totals=In(totals_port(rows)),
            is_fresh=In(1),
            **ports,
        )

    @staticmethod
    @abstractmethod
    def run_length(rows: RowFormat) -> int:
        """The bids in a total."""

    @staticmethod
    @abstractmethod
    def latency(rows: RowFormat) -> int:
        """From a bid to its change."""

    @staticmethod
    @abstractmethod
    def total_latency(rows: RowFormat, read_latency: int) -> int:
        """From a neuron to its total, given the latency of the neurons' table."""

    def _give_change(self, m: Module, p: Pipeline, replaced: Any) -> None:
        p.step(rise=p.value - Mux(self.is_fresh, 0, replaced))
        p.require_latency(self.latency(self._rows))
        m.d.comb += send(self.changes, p.valid, neuron=p.neuron, rise=p.rise)
        m.d.sync += self.busy.eq(p.busy)


class RecordedPriorities(PriorityStore):
    """Bids in the neurons' table, which is written by its owner and gives one bid a clock."""

    def __init__(self, rows: RowFormat, read_latency: int) -> None:
        super().__init__(rows, read_latency, neuron_table=Out(read_port(rows.neurons)))

    @staticmethod
    def run_length(rows: RowFormat) -> int:
        return 1

    @staticmethod
    def latency(rows: RowFormat) -> int:
        return 1

    @staticmethod
    def total_latency(rows: RowFormat, read_latency: int) -> int:
        return read_latency + 1

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.changing = p = Pipeline.on(self.bids)
        self._give_change(m, p, p.replaced)

        table, totals = self.neuron_table, self.totals
        address = mesh_address(self._rows.build, totals.neuron)
        m.d.comb += [table.enable.eq(totals.enable), table.address.eq(address)]
        m.submodules.reading = q = Pipeline(totals.enable)
        q.delay(self._read_latency)
        m.d.sync += totals.total.eq(Mux(q.valid, table.record.bid, 0))
        return m


class BankedPriorities(PriorityStore):
    """Bids in a bank for each column of cells, so that one read gives a whole row of any window."""

    @staticmethod
    def run_length(rows: RowFormat) -> int:
        return rows.build.machine.shape[0]

    @staticmethod
    def latency(rows: RowFormat) -> int:
        return 2 + Ram.latency_for(_bank_depth(rows)) + 2

    @staticmethod
    def total_latency(rows: RowFormat, read_latency: int) -> int:
        levels = tree_levels(rows.build.machine.shape[0])
        return 2 + Ram.latency_for(_bank_depth(rows)) + 1 + levels

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows, bids, totals = self._rows, self.bids, self.totals
        table = MemoryTable.of_words("bid", _bank_depth(rows), rows.bid_bits)
        banks = [Ram(table) for _ in range(self.run_length(rows))]
        for column, bank in enumerate(banks):
            m.submodules[f"bank_{column}"] = bank

        neuron = Mux(bids.valid, bids.payload.neuron, totals.neuron)
        m.submodules.locating = at = self._locate(bids.valid | totals.enable, neuron)
        for column, bank in enumerate(banks):
            bank.read(at.valid, Mux(is_below(at.column, column + 1), at.near, at.far))
        at.step()

        m.submodules.changing = p = Pipeline.on(bids)
        p.delay(at.latency)
        for column, bank in enumerate(banks):
            bank.write(p.valid & (at.column == column), at.near, word=p.value)
        p.take(column=at.column)
        p.delay(banks[0].latency - 1)
        p.step(old=Array(bank.record.word for bank in banks)[p.column])
        self._give_change(m, p, p.old)

        m.submodules.adding = q = Pipeline(totals.enable)
        q.delay(at.latency - 1 + banks[0].latency)
        words = {
            f"bid_{column}": Mux(self.x.enables[column], bank.record.word, 0)
            for column, bank in enumerate(banks)
        }
        q.step(**words)
        q.add_up("total", list(words))
        q.require_latency(self.total_latency(rows, self._read_latency))
        m.d.comb += totals.total.eq(Mux(q.valid, q.total, 0))
        return m

    def _locate(self, valid: Any, neuron: Any) -> Pipeline:
        """A run lies at `near` in the banks from its `column` on, and at `far` in those before."""
        across = self._rows.build.machine.axes[0]
        x, y = neuron[: across.neuron_bits], neuron[across.neuron_bits :]
        p = Pipeline(valid, x=x)
        p.step(block=quotient(x, across.cells), start=times(y, across.blocks))
        p.step(
            column=(p.x - times(p.block, across.cells))[: across.cell_bits],
            near=p.start + p.block,
            far=p.start + Mux(p.block == self.x.last_block, 0, p.block + 1),
        )
        return p


def _bank_depth(rows: RowFormat) -> int:
    across, down = rows.build.machine.axes
    return across.blocks * down.neurons
