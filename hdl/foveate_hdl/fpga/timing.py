"""Reading the clock rate and the critical path from what nextpnr writes."""

from dataclasses import dataclass
from typing import Any, Self

# The output of a flip-flop on the ECP5, and of a logic cell on the iCE40.
_REGISTER_OUTPUTS = ("Q", "O")
_DSP_ACCUMULATOR = 1  # the choice of an iCE40 DSP's last register as its output


@dataclass(frozen=True)
class CriticalPath:
    """The registers, memories or multipliers at the ends of the slowest path."""

    start: str
    end: str


@dataclass(frozen=True)
class TimingReport:
    """The timing of paths from clock to clock. Those to and from pins are not judged.

    Nor are those through the multipliers of the `untimed_dsps`.
    """

    fmax_mhz: float
    critical_path: CriticalPath
    untimed_dsps: tuple[str, ...]

    @classmethod
    def read(cls, *, netlist: Any, routed: Any, report: Any) -> Self:
        """From the top module before and after nextpnr, and its report, all as JSON."""
        clock, rates = min(report["fmax"].items(), key=lambda item: item[1]["achieved"])
        path = next(
            found["path"]
            for found in report["critical_paths"]
            if found["from"] == found["to"] == f"posedge {clock}"
        )
        cells = (hop["to"]["cell"] for hop in (path[0], path[-1]))
        ends = (_source_name(netlist, _net_driven(routed, cell)) for cell in cells)
        return cls(rates["achieved"], CriticalPath(*ends), untimed_dsps(netlist))


def untimed_dsps(netlist: Any) -> tuple[str, ...]:
    """The iCE40 DSPs with a port that is not registered, as nextpnr takes every one to be."""
    dsps = {name: cell for name, cell in netlist["cells"].items() if cell["type"] == "SB_MAC16"}
    return tuple(name for name, cell in dsps.items() if not _is_registered(cell))


def _is_registered(dsp: Any) -> bool:
    """A wire's bit is a number, and a constant's is text."""
    settings = {name: int(bits, 2) for name, bits in dsp["parameters"].items()}
    wired = (x for x in "ABCD" if any(isinstance(bit, int) for bit in dsp["connections"][x]))
    outputs = {settings[f"{half}OUTPUT_SELECT"] for half in ("TOP", "BOT")}
    return all(settings[f"{x}_REG"] for x in wired) and outputs == {_DSP_ACCUMULATOR}


def _net_driven(routed: Any, cell: str) -> str:
    """A register is best known by its output, since a cell is named after any net nearby."""
    connections = routed["cells"][cell]["connections"]
    driven = [connections[port] for port in _REGISTER_OUTPUTS if connections.get(port)]
    return next((name for name, net in routed["netnames"].items() if net["bits"] in driven), cell)


def _source_name(netlist: Any, name: str) -> str:
    """A wire's shortest name in the source. Those that Yosys makes up have capitals or a `$`."""
    wires = {
        f"{net}[{index}]" if len(found["bits"]) > 1 else net: bit
        for net, found in netlist["netnames"].items()
        for index, bit in enumerate(found["bits"])
    }
    aliases = [alias for alias, bit in wires.items() if bit == wires.get(name)]
    return min((x for x in aliases if x.islower() and "$" not in x), key=len, default=name)
