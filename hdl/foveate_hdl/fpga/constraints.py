"""Pin files, and their check against the design, before minutes are spent on synthesis.

Only placements and the clock are read here. nextpnr gets the whole text, and judges the rest.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from foveate_hdl.fpga.parts import Part
from foveate_model.support.errors import InputError

_NUMBER = r"(?P<number>\d+\.?\d*)"
_PLACEMENT = {
    "lpf": r'\bLOCATE\s+COMP\s+"?(?P<pin>[^\s"]+)"?\s+SITE\s+"?(?P<site>[^\s";]+)',
    "pcf": r"\bset_io(?: +-\w+(?: +(?:yes|no|\d\w*))?)* +(?P<pin>[^\s-]\S*) +(?P<site>\S+)",
}
_CLOCK = {
    "lpf": rf'\bFREQUENCY\s+(?:PORT|NET)\s+"?clk"?\s+{_NUMBER}\s*(?P<unit>(?i:[MK]?HZ))',
    "pcf": rf"\bset_frequency +clk +{_NUMBER}",
}
_WRITTEN = {
    "lpf": (
        'FREQUENCY PORT "clk" {mhz:f} MHz;',
        'LOCATE COMP "{pin}" SITE "{site}";\nIOBUF PORT "{pin}" IO_TYPE={standard}{pull};',
        " PULLMODE=UP",
    ),
    "pcf": ("set_frequency clk {mhz:f}", "set_io{pull} {pin} {site}", " -pullup yes"),
}
"""The line of the clock, those of a pin, and the pull-up that holds `uart_rx` idle."""
_PER_MHZ = {"MHZ": 1, "KHZ": 1e3, "HZ": 1e6}


@dataclass(frozen=True)
class Placement:
    """A pin's site, and the file and line of its `origin`. An `optional` pin need not exist."""

    pin: str
    site: str
    origin: str
    optional: bool


@dataclass(frozen=True)
class PinFile:
    name: str
    text: str
    placements: tuple[Placement, ...]
    mhz: float | None

    @classmethod
    def read(cls, path: Path, part: Part) -> Self:
        kind = part.family.pin_format
        if path.suffix.lower() != f".{kind}":
            raise InputError(f"{path} is not a pin file for {part.name}; give a .{kind} file")
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(
                f"{path}: cannot read it ({error.strerror}); check the name"
            ) from error
        code = re.sub("(#|//).*", "", text).replace("\t", " ")

        placements = []
        for found in re.finditer(_PLACEMENT[kind], code):
            line = code.count("\n", 0, found.start()) + 1
            optional = "-nowarn" in found[0]
            placements.append(Placement(found["pin"], found["site"], f"{path}:{line}", optional))
        mhz = None
        if clock := re.search(_CLOCK[kind], code):
            mhz = float(clock["number"]) / _PER_MHZ[clock.groupdict().get("unit", "MHz").upper()]
        return cls(str(path), text, tuple(placements), mhz)

    @classmethod
    def of(
        cls, origin: Path, part: Part, sites: Mapping[str, str], standard: str, mhz: float
    ) -> Self:
        """One that puts each pin at its site, and states the clock."""
        clock, placement, pull = _WRITTEN[part.family.pin_format]
        lines = [clock.format(mhz=mhz)] + [
            placement.format(pin=pin, site=site, standard=standard, pull=pull * (pin == "uart_rx"))
            for pin, site in sites.items()
        ]
        placements = tuple(Placement(pin, site, str(origin), False) for pin, site in sites.items())
        return cls(str(origin), "\n".join([*lines, ""]), placements, mhz)

    def require_clock(self, mhz: float) -> None:
        if self.mhz is not None and not math.isclose(self.mhz, mhz):
            raise InputError(
                f"{self.name} sets clk to {self.mhz:g} MHz, but the target is {mhz:g} MHz; "
                "make the two agree"
            )


def require_placed(pins: Sequence[str], files: Sequence[PinFile]) -> None:
    """Every pin must have a site of its own, and nothing else may be placed."""
    by_pin: dict[str, Placement] = {}
    by_site: dict[str, Placement] = {}
    for new in (placement for file in files for placement in file.placements):
        if new.pin not in pins:
            if new.optional:
                continue
            raise InputError(
                f"{new.origin}: the design has no pin {new.pin!r}; its pins are {_as_buses(pins)}"
            )
        if old := by_pin.get(new.pin) or by_site.get(new.site):
            raise InputError(
                f"{new.origin}: {new.pin} at {new.site} clashes with {old.pin} at {old.site}; "
                "give each pin one site of its own"
            )
        by_pin[new.pin] = by_site[new.site] = new
    if unplaced := [pin for pin in pins if pin not in by_pin]:
        raise InputError(
            f"{Path(files[-1].name).name} leaves {len(unplaced)} of {len(pins)} pins unplaced; "
            f"give --pins a site for {_as_buses(unplaced)}"
        )


def _as_buses(pins: Sequence[str]) -> str:
    """A list in which each run of a bus's wires is one entry, such as `data[0..7]`."""
    entries: list[str] = []
    for pin in pins:
        wire = re.fullmatch(r"(\w+)\[(\d+)\]", pin)
        run = re.fullmatch(r"(\w+)\[(\d+)(?:\.\.(\d+))?\]", entries[-1]) if entries else None
        if wire and run and wire[1] == run[1] and int(wire[2]) == int(run[3] or run[2]) + 1:
            entries[-1] = f"{run[1]}[{run[2]}..{wire[2]}]"
        else:
            entries.append(pin)
    return ", ".join(entries)
