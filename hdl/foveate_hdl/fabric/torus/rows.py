"""A mesh's rows: a neuron and its four neighbours, whose weights are in its own record."""

from typing import Any

from amaranth import Cat, Const, EnableInserter, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streams import RowFormat
from foveate_hdl.fabric.torus.axis import axis_ports, holds, overlaps
from foveate_hdl.fabric.torus.outputs import PERIOD, OutputBanks, neighbours_port
from foveate_hdl.fabric.torus.scans import mesh_requests
from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.delay_line import delay_in_ram
from foveate_hdl.lib.logic import gated, has_several, lowest_bit, one_hot_index, one_hot_mux, times
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import read_port
from foveate_hdl.lib.streams import fields_of, fill, send
from foveate_model.machines.build import Build
from foveate_model.network.mesh import DIRECTIONS

_LINKS = len(DIRECTIONS)


def mesh_address(build: Build, neuron: Any) -> Any:
    """Of a label, which is x and then y: row by row, with room in each for the widest mesh."""
    across = build.machine.axes[0]
    x, y = neuron[: across.neuron_bits], neuron[across.neuron_bits :]
    return neuron if across.neurons == 1 << len(x) else times(y, across.neurons) + x


class MeshRows(Unit):
    """A reader of the requested rows. With banked `neighbours`, most take one clock.

    The first beat has the neuron and every link that needs no beat of its own. These do: a link
    that a swap must send to the array, one round an edge where the banks may clash, and with no
    banks, all four.

    A row is followed by idle clocks: `write_pause` for the memory's sake, `settling_pause` while
    lines settle, and while it `is_scoring`, one for each further block that its bid counts in.
    A score is stale if its record says so, or if a neighbour moved when it `was_visited`.
    """

    def __init__(self, rows: RowFormat, *, read_latency: int, settling_pause: int) -> None:
        self._rows, self._build, self._is_banked = rows, rows.build, rows.lanes > 1
        self._read_latency, self._settling_pause = read_latency, settling_pause
        flags = ("is_swapping", "is_scoring", "is_settling", "was_visited", "pause")
        super().__init__(
            **axis_ports(rows.build.machine),
            requests=In(mesh_requests(rows.build.machine)),
            beats=Out(rows.beats),
            neuron_table=Out(read_port(rows.neurons)),
            **({"neighbours": Out(neighbours_port(rows.build))} if self._is_banked else {}),
            **{name: In(1) for name in flags},
        )

    @staticmethod
    def memory_latency(rows: RowFormat, read_latency: int) -> int:
        """From the choice of a beat until it is given: name its neurons, read, and gather."""
        return 2 + (OutputBanks.latency(rows.build) if rows.lanes > 1 else read_latency)

    @classmethod
    def latency(cls, rows: RowFormat, read_latency: int) -> int:
        """From a request to its first beat."""
        return 2 + cls.memory_latency(rows, read_latency)

    @staticmethod
    def write_pause(build: Build) -> int:
        return int(build.memory == "external")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows = Pipeline(self.requests.valid, **fields_of(self.requests))
        self._look_round(rows)
        todo = self._pace(m, rows)
        m.submodules.rows = EnableInserter(self.requests.ready)(rows)

        m.submodules.beats = p = self._name_neighbours(rows, todo)
        words = self._read_banks(m, p) if self._is_banked else self._read_in_turn(m, p)
        self._gather(m, p, words)
        p.require_latency(self.memory_latency(self._rows, self._read_latency))
        m.d.sync += self.busy.eq(self._is_waiting | p.busy)
        return m

    def _look_round(self, p: Pipeline) -> None:
        """One step that finds what each link of a request is."""
        sides = [
            _beside(self.x, p.x, p.column, across) if across else _beside(self.y, p.y, p.row, down)
            for across, down in DIRECTIONS.values()
        ]
        is_new = self.x.changed.bit_select(p.column, 1) | self.y.changed.bit_select(p.row, 1)
        p.step(
            **{name: Cat(side[name] for side in sides) for name in sides[0]},
            is_new=is_new,
            overlaps=Cat(overlaps(self.x, p.x), overlaps(self.y, p.y)),
        )
        self._is_waiting = p.busy

    def _pace(self, m: Module, p: Pipeline) -> Signal:
        """One step more, and the beats that the row there has yet to take, the first one lowest."""
        ready, build = self.requests.ready, self._build
        is_new = p.is_new.replicate(_LINKS) | p.leads_to_new
        wired = Mux(self.is_swapping, p.is_joined, 0)
        alone = p.may_clash | (wired & is_new) if self._is_banked else Const(-1, _LINKS)
        further = Mux(self.is_scoring, Cat(p.overlaps.any(), p.overlaps.all()), 0)
        pause = further | self.write_pause(build)
        if build.line_phase:
            pause = Mux(self.is_settling, self._settling_pause, pause)

        todo = Signal(1 + _LINKS)
        idle = Signal(len(pause))
        later = todo & ~lowest_bit(todo)
        with m.If(ready & p.valid):
            m.d.sync += [todo.eq(Cat(1, alone)), idle.eq(pause)]
            m.d.sync += ready.eq(~alone.any() & ~pause.any() & ~self.pause)
        with m.Else():
            m.d.sync += todo.eq(later)
            with m.If(~todo.any() & idle.any()):
                m.d.sync += idle.eq(idle - 1)
            # The row then has two clocks left at most, with this one.
            is_ending = one_hot_mux(
                [(idle == 0, ~has_several(later)), (idle == 1, later == 0), (idle == 2, todo == 0)]
            )
            m.d.sync += ready.eq(is_ending & ~self.pause)
        p.step(
            shared=~alone,
            wired=wired,
            counts=p.exists & ~wired,
            new_links=is_new,
            cell=times(p.row, build.machine.shape[0]) + p.column,
        )
        return todo

    def _name_neighbours(self, rows: Pipeline, todo: Any) -> Pipeline:
        """The beats' pipeline, after a step that gives each lane its neuron."""
        turn = lowest_bit(todo)
        first, lone = turn[0], turn[1:]
        places = [
            (_stepped(self.x, rows.x, across, edge), _stepped(self.y, rows.y, down, edge))
            for (across, down), edge in zip(DIRECTIONS.values(), rows.is_at_edge, strict=True)
        ]
        taken = Mux(first, rows.shared, lone) & rows.counts
        if not self._is_banked:
            choices = zip(turn, [(rows.x, rows.y), *places], strict=True)
            x, y = zip(*(((when, x), (when, y)) for when, (x, y) in choices), strict=True)
            places, taken = [(one_hot_mux(x), one_hot_mux(y))], taken.any()
        p = Pipeline(todo.any())
        p.step(
            first=first,
            last=~has_several(todo),
            neuron=Cat(rows.x, rows.y),
            cell=rows.cell,
            is_new=rows.is_new,
            slot=one_hot_index(lone),
            is_wired=(lone & rows.wired).any(),
            link_is_new=(lone & rows.new_links).any(),
            taken=taken,
            xs=Cat(x for x, _ in places),
            ys=Cat(y for _, y in places),
        )
        return p

    def _read_banks(self, m: Module, p: Pipeline) -> list[Any]:
        """Gives each lane's word. The record is asked for so as to come with them, and stays."""
        banks, table = self.neighbours, self.neuron_table
        m.d.comb += [banks.wanted.eq(Mux(p.valid, p.taken, 0)), banks.x.eq(p.xs), banks.y.eq(p.ys)]
        lead = OutputBanks.latency(self._build) - self._read_latency
        for clock in range(OutputBanks.latency(self._build)):
            if clock == lead:
                address = mesh_address(self._build, p.neuron)
                m.d.comb += [table.enable.eq(p.valid & p.first), table.address.eq(address)]
            p.step(**({} if clock else {"in_window": self._in_window(p)}))
        return list(banks.words)

    def _read_in_turn(self, m: Module, p: Pipeline) -> list[Any]:
        table, address = self.neuron_table, mesh_address(self._build, Cat(p.xs, p.ys))
        m.d.comb += [table.enable.eq(p.valid & (p.first | p.taken)), table.address.eq(address)]
        p.take(in_window=self._in_window(p))
        waiting = "neuron", "cell", "is_new", "slot", "is_wired", "link_is_new"
        delay_in_ram(m, p, self._read_latency, *waiting)
        return [table.record]

    def _in_window(self, p: Pipeline) -> Any:
        x_bits, y_bits = len(self.x.origin), len(self.y.origin)
        return Cat(
            holds(self.x, p.xs.word_select(lane, x_bits))
            & holds(self.y, p.ys.word_select(lane, y_bits))
            for lane in range(self._rows.lanes)
        )

    def _gather(self, m: Module, p: Pipeline, words: list[Any]) -> None:
        """The last step, from the words of memory to a beat."""
        beat, record = self.beats.payload, self.neuron_table.record
        row = Signal.like(beat.row, name="own", reset_less=True)
        has_moved = (p.taken & p.in_window & Cat(word.moved for word in words)).any()
        with m.If(p.valid):
            is_stale = Mux(p.first, record.stale, row.is_stale) | (has_moved & self.was_visited)
            m.d.sync += row.is_stale.eq(is_stale)
        with m.If(p.valid & p.first):
            m.d.sync += fill(row, neuron=p.neuron, record=record, cell=p.cell, is_new=p.is_new)

        weight = one_hot_mux((p.slot == k, row.record[name]) for k, name in enumerate(DIRECTIONS))
        weights = [record[name] for name in DIRECTIONS] if self._is_banked else [weight]
        p.step(
            weight=weight,
            weights=Cat(gated(x, taken) for taken, x in zip(p.taken, weights, strict=True)),
            outputs=Cat(gated(x.v, taken) for taken, x in zip(p.taken, words, strict=True)),
        )
        m.d.comb += [
            *send(self.beats, p.valid, first=p.first, last=p.last, row=row),
            *fill(beat, weights=p.weights, outputs=p.outputs),
            *fill(
                beat.link, weight=p.weight, slot=p.slot, is_wired=p.is_wired, is_new=p.link_is_new
            ),
        ]
        if not self._is_banked:
            m.d.comb += fill(beat.link, exists=p.taken, neuron=Cat(p.xs, p.ys))


def _beside(axis: Any, line: Any, cell: Any, step: int) -> dict[str, Any]:
    """What is known of the link one `step` along an axis, from a line of the mesh in its cell."""
    is_at_edge = line == (0 if step < 0 else axis.last_neuron)
    return {
        "is_at_edge": is_at_edge,
        "exists": ~is_at_edge | axis.is_periodic,
        "may_clash": is_at_edge & axis.is_periodic & (axis.length & PERIOD - 1).any(),
        "is_joined": axis.joins.rotate_left(int(step < 0)).bit_select(cell, 1),
        "leads_to_new": axis.changed.rotate_right(step).bit_select(cell, 1),
    }


def _stepped(axis: Any, line: Any, step: int, is_at_edge: Any) -> Any:
    if not step:
        return line
    return Mux(is_at_edge, axis.last_neuron if step < 0 else 0, line + step)[: len(line)]
