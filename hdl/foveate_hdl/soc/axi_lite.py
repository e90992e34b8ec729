"""A bridge from AXI4-Lite to the machine's own Wishbone port."""

from typing import TYPE_CHECKING, Any

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Member, Out

from foveate_hdl.host.register_map import WORD_BITS, WORD_BYTES
from foveate_hdl.host.wishbone import wishbone_pins
from foveate_hdl.lib.component import Component

OKAY, SLVERR = 0, 2
_BYTE_BITS = 2


def axi_lite_pins(address_bits: int) -> dict[str, Member]:
    """For so many bits of a word's address. AXI's addresses count bytes."""
    address = In(address_bits + _BYTE_BITS)
    pins = {
        **{"awaddr": address, "awvalid": In(1), "awready": Out(1)},
        **{"wdata": In(WORD_BITS), "wstrb": In(WORD_BYTES), "wvalid": In(1), "wready": Out(1)},
        **{"bresp": Out(2), "bvalid": Out(1), "bready": In(1)},
        **{"araddr": address, "arvalid": In(1), "arready": Out(1)},
        **{"rdata": Out(WORD_BITS), "rresp": Out(2), "rvalid": Out(1), "rready": In(1)},
    }
    return {f"s_axi_{name}": pin for name, pin in pins.items()}


class AxiLiteBridge(Component):
    """An AXI4-Lite slave and a Wishbone master, for one access at a time.

    It takes a write's address and data together, and reads and writes by turns when both wait.
    It answers SLVERR to `wb_err`, and to a write of less than a word, which it does not pass on.
    Every output comes from a flip-flop, and an access takes three clocks more than Wishbone's.
    """

    def __init__(self, address_bits: int) -> None:
        master = {name: pin.flip() for name, pin in wishbone_pins(address_bits).items()}
        super().__init__(axi_lite_pins(address_bits) | master)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        response = Signal(2)
        m.d.comb += [
            self.s_axi_wready.eq(self.s_axi_awready),
            self.s_axi_bresp.eq(response),
            self.s_axi_rresp.eq(response),
            self.wb_stb.eq(self.wb_cyc),
        ]
        with m.FSM():
            with m.State("idle"):
                # `wb_we` still tells whose turn the last was.
                with m.If(
                    self.s_axi_awvalid & self.s_axi_wvalid & ~(self.s_axi_arvalid & self.wb_we)
                ):
                    m.d.sync += [self.s_axi_awready.eq(1), self.wb_we.eq(1)]
                    m.next = "take"
                with m.Elif(self.s_axi_arvalid):
                    m.d.sync += [self.s_axi_arready.eq(1), self.wb_we.eq(0)]
                    m.next = "take"
            with m.State("take"):
                address = Mux(self.wb_we, self.s_axi_awaddr, self.s_axi_araddr)
                m.d.sync += [
                    self.s_axi_awready.eq(0),
                    self.s_axi_arready.eq(0),
                    self.wb_adr.eq(address[_BYTE_BITS:]),
                    self.wb_cyc.eq(~self.wb_we | self.s_axi_wstrb.all()),
                ]
                with m.If(self.wb_we):
                    m.d.sync += self.wb_dat_w.eq(self.s_axi_wdata)
                m.next = "access"
            with m.State("access"), m.If(self.wb_ack | self.wb_err | ~self.wb_cyc):
                m.d.sync += [
                    self.wb_cyc.eq(0),
                    response.eq(Mux(self.wb_ack, OKAY, SLVERR)),
                    self.s_axi_rdata.eq(Mux(self.wb_ack & ~self.wb_we, self.wb_dat_r, 0)),
                    self.s_axi_bvalid.eq(self.wb_we),
                    self.s_axi_rvalid.eq(~self.wb_we),
                ]
                m.next = "answer"
            with m.State("answer"), m.If(Mux(self.wb_we, self.s_axi_bready, self.s_axi_rready)):
                m.d.sync += [self.s_axi_bvalid.eq(0), self.s_axi_rvalid.eq(0)]
                m.next = "idle"
        return m

    if TYPE_CHECKING:

        def __getattr__(self, port: str) -> Any: ...
