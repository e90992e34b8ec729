"""A master that aborts at any clock changes no other word, and loses no acknowledged write.

One bit of any one word is followed, through the bus alone. A write to it adds its value to those
that a read may give, and the write's acknowledgement rules out the other.
"""

from types import SimpleNamespace

from amaranth import Cat, EnableInserter, Module, Mux, Signal

from foveate.build.design import Design
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.host.register_map import RegisterMap
from foveate_hdl.host.wishbone import wishbone_pins
from foveate_hdl.lib.ram import Ram, TablePort
from tests.hdl.proofs.prover import Proof

_BIT = 1


def an_abort_harms_nothing(port_class):
    """The clock enable falls at will, as an external memory makes it."""
    proof = Proof(clocks=36)
    m, core = proof.m, Module()
    build = Design("crossbar:2", neurons=2, array="digital").build
    layout = RegisterMap(build)
    members = wishbone_pins(layout.address_bits)
    pins = SimpleNamespace(**{name: Signal(x.shape, name=name) for name, x in members.items()})
    advance = proof.free()
    settings = HostRegisters(layout.registers.values())
    core.submodules.schedule = schedule = TablePort(layout.tables["tick"], latency=3)
    core.submodules.table = table = Ram(layout.tables["neuron"])
    core.submodules.ticks = ticks = Ticks(build, settings, schedule, visiting=0)
    m.submodules.core = EnableInserter(advance)(core)
    m.submodules.port = port = port_class(
        layout,
        pins,
        settings=settings,
        readings={},
        tables={"neuron": table},
        busy=ticks.running,
        advance=advance,
    )
    request = Cat(pins.wb_we, pins.wb_adr, pins.wb_dat_w)
    proof.release(pins.wb_cyc, pins.wb_stb, request, ticks.count.start)

    is_asked, is_answered = pins.wb_cyc & pins.wb_stb, pins.wb_ack | pins.wb_err
    was_waiting, last_request = Signal(), Signal(len(request))
    m.d.sync += [was_waiting.eq(is_asked & ~is_answered), last_request.eq(request)]
    with m.If(was_waiting & is_asked):
        proof.assume(request == last_request)
    has_aborted = Signal()
    m.d.sync += has_aborted.eq(has_aborted | was_waiting & ~is_asked)

    proof.claim("only a request is answered", is_asked | ~is_answered)
    with m.If(ticks.running):
        uses = Cat(table.is_reading, *table.is_writing.values(), port.seeds)
        proof.claim("a running fabric has its memory to itself", ~uses.any())
        proof.cover("a run starts after an abort", has_aborted)
    was_seeding, last_word = Signal(), Signal()
    m.d.sync += [was_seeding.eq(port.seeds), last_word.eq(port.data[_BIT])]
    with m.If(was_seeding):
        proof.claim("a seed outlasts its strobe", port.data[_BIT] == last_word)

    which = proof.constant(2, "followed_word")
    entry = layout.windows["neuron_bias"].address + which[0]
    is_followed = pins.wb_adr == Mux(which[1], layout.registers["dwell"].address, entry)
    ruled_out, written = Signal(2), 1 << pins.wb_dat_w[_BIT]
    with m.If(is_asked & is_followed & pins.wb_we):
        m.d.sync += ruled_out.eq(Mux(pins.wb_ack, ~written, ruled_out & ~written))
    with m.If(pins.wb_ack & is_followed & ~pins.wb_we):
        proof.claim("a word holds what was written", ~ruled_out.bit_select(pins.wb_dat_r[_BIT], 1))
        proof.cover(
            "a written entry is read after an abort", has_aborted & ruled_out[0] & ~which[1]
        )
    with m.If(is_followed & ~pins.wb_we & which[1]):
        proof.claim("no request gets another's refusal", ~pins.wb_err)
    return proof
