"""A copy of a mesh's outputs in four banks, which give a neuron's four neighbours on one clock."""

from typing import Any

from amaranth import Array, Cat, Const, Module, signed
from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.lib.wiring import In, Out, Signature

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.logic import one_hot_mux, times
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import MemoryTable, Ram
from foveate_hdl.lib.streams import steady_stream
from foveate_model.machines.build import Build
from foveate_model.network.mesh import DIRECTIONS

PERIOD = 4
"""Of the pattern of banks. Round the edge of a side that it does not divide, two may clash."""

_BANKS = len(DIRECTIONS)


def neighbours_port(build: Build) -> Signature:
    """A reader's side. Each `wanted` lane's neuron (`x`, `y`) must be in a bank of its own."""
    across, down = build.machine.axes
    return Signature(
        {
            "wanted": Out(_BANKS),
            "x": Out(ArrayLayout(across.neuron_bits, _BANKS)),
            "y": Out(ArrayLayout(down.neuron_bits, _BANKS)),
            "words": In(ArrayLayout(_word(build), _BANKS)),
        }
    )


class OutputBanks(Component):
    """Each neuron's v, and whether that `moved` in its last visit, as the `writes` give them.

    Odd and even rows have two banks each, which take turns in squares of two by two. So west and
    east differ, north and south differ, and the two pairs are in rows of different kinds.
    """

    reads: Any
    writes: Any

    def __init__(self, build: Build) -> None:
        self._build, (across, down) = build, build.machine.axes
        writes = steady_stream(x=across.neuron_bits, y=down.neuron_bits, word=_word(build))
        super().__init__({"reads": In(neighbours_port(build)), "writes": In(writes)})

    @staticmethod
    def latency(build: Build) -> int:
        return 1 + Ram.latency_for(_depth(build))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        build, reads, write = self._build, self.reads, self.writes.payload
        table = MemoryTable.of_words("output", _depth(build), _word(build).size)
        banks = [Ram(table) for _ in range(_BANKS)]

        m.submodules.writing = w = Pipeline(self.writes.valid, word=write.word.as_value())
        w.step(**_locate(write.x, write.y))
        m.submodules.reading = p = Pipeline(reads.wanted.any())
        lanes = [_locate(reads.x[lane], reads.y[lane]) for lane in range(_BANKS)]
        requests = {}
        for number in range(_BANKS):
            asks = [reads.wanted[k] & (x["bank"] == number) for k, x in enumerate(lanes)]
            for part in ("across", "down"):
                choices = zip(asks, (lane[part] for lane in lanes), strict=True)
                requests[f"{part}_{number}"] = one_hot_mux(choices)
        p.step(banks=Cat(lane["bank"] for lane in lanes), **requests)

        for number, bank in enumerate(banks):
            m.submodules[f"bank_{number}"] = bank
            across, down = (getattr(p, f"{part}_{number}") for part in ("across", "down"))
            bank.read(p.valid, times(down, _width(build)) + across)
            is_written = w.valid & (w.bank == number)
            bank.write(is_written, times(w.down, _width(build)) + w.across, word=w.word)
        p.delay(banks[0].latency)
        p.require_latency(self.latency(build))
        words = Array(bank.record.word for bank in banks)
        m.d.comb += reads.words.eq(Cat(words[p.banks.word_select(k, 2)] for k in range(_BANKS)))
        return m


def _word(build: Build) -> StructLayout:
    return StructLayout({"v": signed(build.numbers.output.bits), "moved": 1})


def _locate(x: Any, y: Any) -> dict[str, Any]:
    """A neuron's bank, and its place in that."""
    x, y = Cat(x, Const(0, 2)), Cat(y, Const(0, 1))
    return {"bank": Cat(y[0], x[1] ^ y[1]), "across": Cat(x[0], x[2:]), "down": y[1:]}


def _width(build: Build) -> int:
    return 2 * -(-build.machine.axes[0].neurons // PERIOD)


def _depth(build: Build) -> int:
    return _width(build) * -(-build.machine.axes[1].neurons // 2)
