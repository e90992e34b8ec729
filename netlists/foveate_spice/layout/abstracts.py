"""What other tools need to use a macro: its LEF, netlist, Verilog black box and list of pins."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from foveate_model.machines.macro import Macro
from foveate_spice.emit.spice import netlist_text
from foveate_spice.ir.circuit import Circuit, Comment
from foveate_spice.layout.routing import MacroLayout
from foveate_spice.layout.shapes import Rectangle
from foveate_spice.tech.sky130.transistors import SUPPLY, as_pdk_device

_USES = {"vdd": "POWER", "vss": "GROUND"}


class _Port(NamedTuple):
    name: str
    wires: list[str]
    direction: str
    meaning: str


def _ports(macro: Macro) -> Iterator[_Port]:
    for pin in macro.pins:
        direction = "output" if pin.from_array else "input"
        yield _Port(pin.name, macro.wires(pin.name), direction, pin.meaning)
    reference = f"the reference: draw {macro.reference_amperes * 1e6:.4g} uA out of this pin"
    for name, meaning in (("vdd", f"{SUPPLY} V"), ("vss", "0 V"), ("iref", reference)):
        yield _Port(name, [name], "inout", meaning)


def spice(top: Circuit) -> str:
    note = Comment(f"{top.name}. Sizes are in um, as the PDK's subcircuits take them.")
    return netlist_text(replace(top.mapped(as_pdk_device), header=[note]), as_subcircuit=True)


def black_box(macro: Macro) -> str:
    """The supplies are ports only under USE_POWER_PINS, as the open flows expect."""

    def declared(port: _Port, comma: str = ",") -> str:
        bits = f"[{len(port.wires) - 1}:0] " * (len(port.wires) > 1)
        return f"    {port.direction} wire {bits}{port.name}{comma}  // {port.meaning}"

    *signals, last = (port for port in _ports(macro) if port.name not in _USES)
    lines = [
        f"// The ports of {macro.name}.gds. It has no behaviour.",
        "(* blackbox *)",
        f"module {macro.name} (",
        "`ifdef USE_POWER_PINS",
        *(declared(port) for port in _ports(macro) if port.name in _USES),
        "`endif",
        *map(declared, signals),
        declared(last, comma=""),
        ");",
        "endmodule",
    ]
    return "\n".join(lines) + "\n"


def lef(macro: Macro, layout: MacroLayout) -> str:
    """Every pin is on metal 3, at the left edge. Metals 4 and 5 are free."""
    name, width, height = layout.name, layout.width, layout.height
    lines = ["VERSION 5.7 ;", 'BUSBITCHARS "[]" ;', 'DIVIDERCHAR "/" ;', f"MACRO {name}"]
    lines += ["  CLASS BLOCK ;", f"  FOREIGN {name} ;", "  ORIGIN 0 0 ;"]
    lines.append(f"  SIZE {width / 1000:.3f} BY {height / 1000:.3f} ;")
    for port in _ports(macro):
        for wire in port.wires:
            lines += [f"  PIN {wire}", f"    DIRECTION {port.direction.upper()} ;"]
            lines += [f"    USE {_USES.get(wire, 'SIGNAL')} ;", "    PORT", "      LAYER met3 ;"]
            lines += [f"      {_rect(layout.pins[wire])}", "    END", f"  END {wire}"]
    body = layout.pins["vdd"]
    body = body._replace(left=body.right, bottom=0, right=width, top=height)
    lines.append("  OBS")
    for layer in ("li1", "met1", "met2", "met3"):
        lines += [f"    LAYER {layer} ;", f"    {_rect(body)}"]
    return "\n".join([*lines, "  END", f"END {name}", "END LIBRARY"]) + "\n"


def _rect(shape: Rectangle) -> str:
    return f"RECT {' '.join(f'{x / 1000:.3f}' for x in shape[1:])} ;"


def pin_list(macro: Macro, layout: MacroLayout) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["pin", "direction", "layer", "x_um", "y_um", "meaning"])
    for port in _ports(macro):
        for wire in port.wires:
            x, y = (nanometres / 1000 for nanometres in layout.pins[wire].centre)
            table.writerow([wire, port.direction, "met3", x, y, port.meaning])
    return text.getvalue()
