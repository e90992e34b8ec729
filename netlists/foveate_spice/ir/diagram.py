"""A circuit as a block diagram: the cells and what feeds them, before any resistor is chosen."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from foveate_model.language.variable import Variable
from foveate_model.network.network import Stage
from foveate_model.support.types import Floats


@dataclass(eq=False)
class Wire:
    """A node whose voltage, times `scale`, is a value of the model.

    `meaning` is the user's name for it. `cell` drives it, unless a neuron or a source does, and
    serves the phase numbered `phase`, or every phase if that is 0.
    """

    name: str
    scale: float
    meaning: str
    phase: int = 0
    cell: Cell | None = field(default=None, repr=False)


Inputs = dict[Wire, float]
"""The weight, of either sign, on each wire's voltage."""


@dataclass(frozen=True)
class Amplifier:
    """A summing amplifier, which gives minus the weighted sum of its inputs."""

    inputs: Inputs


@dataclass(frozen=True)
class Multiplier:
    inputs: tuple[Wire, Wire]
    factor: float


@dataclass(frozen=True)
class Shaper:
    """A function cell, which gives `after`·function(`before`·input)."""

    inputs: tuple[Wire]
    function: str
    before: float
    after: float


@dataclass(frozen=True)
class Hold:
    """A sample-and-hold, which follows its input except during its phase."""

    inputs: tuple[Wire]


@dataclass(frozen=True)
class Latch:
    """A gate that passes its phase's clock, if the input lay on the `side` of `threshold` then."""

    inputs: tuple[Wire]
    threshold: float
    side: float


Cell = Amplifier | Multiplier | Shaper | Hold | Latch

ONE = Wire("one", 1.0, "the 1 V reference")


@dataclass(frozen=True)
class Drive:
    """A neuron's input in one phase: τ·dU/dt is minus the weighted sum, unless `latch` is low."""

    stage: Stage
    inputs: Inputs
    latch: Wire | None


@dataclass(frozen=True, eq=False)
class Neuron:
    name: str
    variable: Variable
    tau: float
    state: Wire
    output: Wire
    noise: Wire | None
    drives: list[Drive] = field(default_factory=list)


@dataclass(frozen=True)
class Diagram:
    """The neurons of a circuit, and through their drives all its cells.

    `speed` is the fastest that any neuron moved in the trial run, in full swings a τ.
    `swings` holds the full swing of each neuron's state, and then of each one's output.
    """

    neurons: list[Neuron]
    gain: Wire
    parameters: dict[str, Wire]
    swings: Floats
    speed: float

    def load(self, variable: Variable) -> float:
        """The greatest total weight on one of a variable's summing nodes."""
        drives = (drive for x in self.neurons if x.variable is variable for drive in x.drives)
        return max((sum(map(abs, drive.inputs.values())) for drive in drives), default=0.0)

    def without_latches(self, nodes: Collection[str]) -> Diagram:
        """With these gates left for a source to drive. The cells that only fed them go too."""

        def driven(drive: Drive) -> Drive:
            if drive.latch is None or drive.latch.name not in nodes:
                return drive
            return replace(drive, latch=replace(drive.latch, cell=None))

        neurons = [replace(x, drives=list(map(driven, x.drives))) for x in self.neurons]
        return replace(self, neurons=neurons)

    def scales(self) -> Floats:
        """The scale of each neuron's state, and then of each one's output."""
        return np.reshape([(x.state.scale, x.output.scale) for x in self.neurons], (-1, 2)).T

    def signals(self) -> list[Wire]:
        """The wires that neurons and cells drive."""
        own = (wire for neuron in self.neurons for wire in (neuron.state, neuron.output))
        return [*dict.fromkeys(own), *self.cells()]

    def cells(self) -> list[Wire]:
        """The output of each cell that some neuron depends on, after the cells that feed it."""
        drives = [drive for neuron in self.neurons for drive in neuron.drives]
        ends = [wire for drive in drives for wire in (*drive.inputs, drive.latch) if wire]
        return upstream(ends)


def upstream(wires: Iterable[Wire]) -> list[Wire]:
    """Those of these wires that cells drive, and all that feed those, each after its inputs."""
    order: dict[Wire, None] = {}
    pending = [(wire, False) for wire in reversed(list(wires))]
    while pending:
        wire, is_ready = pending.pop()
        if is_ready:
            order[wire] = None
        elif wire.cell is not None and wire not in order:
            pending.append((wire, True))
            pending.extend((source, False) for source in wire.cell.inputs)
    return list(order)


def round_up(value: float) -> float:
    """The next number of the series 1, 2, 5, 10, …"""
    exponent = math.floor(math.log10(value))
    steps = (float(f"{step}e{exponent}") for step in (1, 2, 5, 10))
    return next(step for step in steps if step >= value * (1 - 1e-9))


def scale_for(peak: float, rail: float) -> float:
    """Units to the volt. One, where that suits; else the peak takes at most 40 % of the rail."""
    fits = 0.02 * rail <= peak <= 0.5 * rail or peak < 1e-9
    return 1.0 if fits else round_up(peak / (0.4 * rail))
