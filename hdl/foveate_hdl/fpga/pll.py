"""The PLL of each FPGA family: the rates that it can make, and its Verilog."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Self

MODULE = "foveate_pll"

_VERILOG = """\
// {mhz:g} MHz from the oscillator's {reference:g} MHz. Simulators do not know the PLL, so there the
// clock passes straight through: drive it at {mhz:g} MHz.
module {module}(input oscillator, output clock, output locked);
`ifdef SYNTHESIS
{primitive}
`else
  assign clock = oscillator;
  assign locked = 1'b1;
`endif
endmodule
"""


@dataclass(frozen=True)
class Pll(ABC):
    """A setting. Its VCO runs at `multiplier` times the `reference_mhz` over `input_divider`."""

    reference_mhz: float
    input_divider: int
    multiplier: int
    output_divider: int

    @property
    def comparison_mhz(self) -> float:
        return self.reference_mhz / self.input_divider

    @property
    def vco_mhz(self) -> float:
        return self.comparison_mhz * self.multiplier

    @property
    def mhz(self) -> float:
        return round(self.vco_mhz / self.output_divider, 6)

    @classmethod
    def settings(cls, reference_mhz: float) -> list[Self]:
        """All that the data sheet allows, the fastest first, and of equals the steadiest."""
        plls = (cls(reference_mhz, *dividers) for dividers in cls._dividers())
        allowed = (pll for pll in plls if pll._is_allowed())
        return sorted(allowed, key=lambda x: (-x.mhz, x.input_divider, -x.vco_mhz))

    def verilog(self, clock_site: str) -> str:
        """The module `MODULE`, for an oscillator at that site of the package."""
        primitive = self._primitive(clock_site)
        return _VERILOG.format(
            module=MODULE, mhz=self.mhz, reference=self.reference_mhz, primitive=primitive
        )

    @staticmethod
    @abstractmethod
    def _dividers() -> Iterator[tuple[int, int, int]]: ...

    @abstractmethod
    def _is_allowed(self) -> bool: ...

    @abstractmethod
    def _primitive(self, clock_site: str) -> str: ...


class Ecp5Pll(Pll):
    """CLKOP is the feedback and CLKOS the clock, which gives finer steps than one output for both.

    The limits are Lattice's, and the loop filter's settings those of Project Trellis's ecppll.
    """

    @staticmethod
    def _dividers() -> Iterator[tuple[int, int, int]]:
        return product(range(1, 11), range(1, 81), range(2, 129))

    def _is_allowed(self) -> bool:
        return 10 <= self.comparison_mhz <= 400 and 400 <= self.vco_mhz <= 800

    def _primitive(self, clock_site: str) -> str:
        loop_filter = (
            'ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", '
            'MFG_GMCREF_SEL = "2"'
        )
        parameters = {
            "CLKI_DIV": self.input_divider,
            "CLKFB_DIV": 1,
            "FEEDBK_PATH": '"CLKOP"',
            "CLKOP_ENABLE": '"ENABLED"',
            "CLKOP_DIV": self.multiplier,
            "CLKOP_CPHASE": self.multiplier - 1,
            "CLKOS_ENABLE": '"ENABLED"',
            "CLKOS_DIV": self.output_divider,
            "CLKOS_CPHASE": self.output_divider - 1,
        }
        ports = {"CLKI": "oscillator", "CLKFB": "feedback", "CLKOP": "feedback", "CLKOS": "clock"}
        ports |= {"LOCK": "locked"} | dict.fromkeys(("RST", "STDBY", "PLLWAKESYNC"), "1'b0")
        return f"  wire feedback;\n  (* {loop_filter} *)\n{_instance('EHXPLLL', parameters, ports)}"


class Ice40Pll(Pll):
    """With simple feedback. The limits and the filter's ranges are those of IceStorm's icepll."""

    _PADS = ("35", "B3")  # in sg48 and uwg30: the PLL takes this pin's place, and reads it directly
    _FILTER_EDGES_MHZ = (17, 26, 44, 66, 101)

    @staticmethod
    def _dividers() -> Iterator[tuple[int, int, int]]:
        return product(range(1, 17), range(1, 129), (2, 4, 8, 16, 32, 64))

    def _is_allowed(self) -> bool:
        is_in_range = 10 <= self.comparison_mhz <= 133 and 533 <= self.vco_mhz <= 1066
        return is_in_range and 16 <= self.mhz <= 275

    def _primitive(self, clock_site: str) -> str:
        parameters = {
            "FEEDBACK_PATH": '"SIMPLE"',
            "DIVR": self.input_divider - 1,
            "DIVF": self.multiplier - 1,
            "DIVQ": self.output_divider.bit_length() - 1,
            "FILTER_RANGE": 1 + sum(self.comparison_mhz >= x for x in self._FILTER_EDGES_MHZ),
        }
        kind, port = ("PAD", "PACKAGEPIN") if clock_site in self._PADS else ("CORE", "REFERENCECLK")
        ports = {port: "oscillator", "PLLOUTGLOBAL": "clock", "LOCK": "locked"}
        ports |= {"RESETB": "1'b1", "BYPASS": "1'b0"}
        return _instance(f"SB_PLL40_{kind}", parameters, ports)


def _instance(cell: str, parameters: Mapping[str, object], ports: Mapping[str, str]) -> str:
    first, second = (
        ",\n".join(f"    .{name}({value})" for name, value in named.items())
        for named in (parameters, ports)
    )
    return f"  {cell} #(\n{first}\n  ) pll (\n{second}\n  );"
