"""SKY130's 1.8 V transistors as elements of a circuit."""

from dataclasses import replace
from typing import Any, NamedTuple

from foveate_spice.ir.circuit import Circuit, Element, Statement

SUPPLY = 1.8
BODIES = {"n": "vss", "p": "vdd"}
PDK_DEVICES = {kind: f"sky130_fd_pr__{kind}fet_01v8" for kind in BODIES}

_DIFFUSION_MICRONS = 0.29
_POWER_OF_LENGTH = {"w": 1, "l": 1, "ad": 2, "as": 2, "pd": 1, "ps": 1}


class Size(NamedTuple):
    """Of a transistor of the kind "n" or "p", in µm."""

    kind: str
    width: float
    length: float

    @property
    def model(self) -> str:
        return f"{self.kind}fet_w{self.width * 1e3:.0f}_l{self.length * 1e3:.0f}"


def geometry(size: Size, copies: int = 1) -> dict[str, float]:
    """A transistor's parameters in metres, with a contacted diffusion on each side."""
    width, diffusion = size.width * 1e-6, _DIFFUSION_MICRONS * 1e-6
    area, rim = width * diffusion, 2 * (width + diffusion)
    diffusions = {"ad": area, "as": area, "pd": rim, "ps": rim, "nrd": 0, "nrs": 0}
    return {"w": width, "l": size.length * 1e-6, "m": copies, **diffusions}


def add_transistor(cell: Circuit, name: str, nets: str, size: Size, copies: int = 1) -> None:
    """The nets are the drain, the gate and the source. Its body is on the rail of its kind."""
    cell.add("M", name, (*nets.split(), BODIES[size.kind]), size.model, **geometry(size, copies))


def size_of(transistor: Element) -> tuple[Size, int]:
    """Its size, and the number of its parallel copies."""
    values: Any = transistor.parameters
    width, length = (round(values[name] * 1e6, 3) for name in "wl")
    return Size(str(transistor.value)[0], width, length), int(values["m"])


def as_pdk_device(statement: Statement) -> Statement:
    """A transistor as an instance of the PDK's subcircuit, which takes µm. All else stays."""
    if not isinstance(statement, Element) or statement.letter != "M":
        return statement
    values: Any = statement.parameters
    size, copies = size_of(statement)
    microns = {x: round(values[x] * 1e6**n, 6) for x, n in _POWER_OF_LENGTH.items()}
    # SPICE takes the copies from m, and the PDK's mismatch takes them from mult.
    parameters = microns | {"m": copies, "mult": copies}
    return replace(statement, letter="X", value=PDK_DEVICES[size.kind], parameters=parameters)


def from_pdk_device(name: str, nets: list[str], device: str, microns: dict[str, float]) -> Element:
    """The inverse of `as_pdk_device`, for one copy."""
    kind = next(kind for kind, known in PDK_DEVICES.items() if known == device)
    size = Size(kind, microns["w"], microns["l"])
    metres = {x: microns[x] * 1e-6**n for x, n in _POWER_OF_LENGTH.items() if x in microns}
    return Element("M", name, tuple(nets), size.model, geometry(size) | metres)
