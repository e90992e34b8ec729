"""The `sparse` machine: N lanes that each read one link of any sparse network on every clock."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from foveate_model.machines.crossbar import DEFAULT_NEURONS
from foveate_model.machines.machine import LogicEstimate
from foveate_model.machines.streaming.machine import MOST_CELLS, StreamingMachine
from foveate_model.machines.streaming.program import StreamingProgram, bias_codes, weight_codes
from foveate_model.machines.streaming.sparse_schedules import (
    CARRY_FRACTION,
    GAIN_FRACTION,
    LEVEL_BITS,
    sparse_ticks,
)
from foveate_model.machines.streaming.sparse_timetable import LinkTimetable, compile_timetable
from foveate_model.machines.streaming.ticks import Tick
from foveate_model.machines.streaming.words import (
    NOISE_BITS,
    RAIL,
    CellArithmetic,
    bits_to_hold,
    greatest,
    whole_steps,
)
from foveate_model.machines.words import index_bits
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count

LATENCY = 12
"""The steps from a neuron's last link until a lane can read its update."""
SCALE_BITS, GAIN_BITS = 16, 17
"""Of a neuron's scale, and of its product with a tick's gain."""
LINKS_PER_NEURON = 32
MOST_NEURONS, MOST_LINKS = 1 << 18, 1 << 24

_LANES_A_UNIT, _MOST_UNITS = 16, 8
_WIDEST_USUAL_WEIGHT = 8
# A shallower memory would take a block RAM all the same.
_FEWEST_ROWS, _FEWEST_STEPS = 256, 1024


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseProgram(StreamingProgram):
    timetable: LinkTimetable


@dataclass(frozen=True, kw_only=True)
class Sparse(StreamingMachine[SparseProgram]):
    """A machine for so many `neurons` and `links`, two a coupling. Its cells are its lanes.

    Each lane has its own copy of the state. A few *units* update a row of neurons from the lanes'
    sums, and write it to every copy.
    """

    kind, syntax = "sparse", "sparse:N"
    logic: ClassVar[Mapping[str, LogicEstimate]] = {"digital": LogicEstimate(80.0, 1200, 80)}
    sizes: ClassVar[Mapping[str, int]] = {"number of lanes": MOST_CELLS}
    options = StreamingMachine.options | {"neurons", "links"}

    neurons: int = 1
    links: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("the number of neurons", self.neurons, most=MOST_NEURONS)
        require_count("the number of links", self.links, most=MOST_LINKS)

    def built_for(self, quadratic: Quadratic | None, **options: Any) -> Self:
        if quadratic is not None:
            bits = bits_to_hold(quadratic.couplings.data, _WIDEST_USUAL_WEIGHT)
            needs = self._needs(quadratic, self._timetable(quadratic))
            return replace(self, **{"weight_bits": bits, **needs, **options})
        built = replace(self, **{"neurons": DEFAULT_NEURONS, **options})
        return (
            built if "links" in options else replace(built, links=built.neurons * LINKS_PER_NEURON)
        )

    def compile(self, quadratic: Quadratic) -> SparseProgram:
        timetable = self._timetable(quadratic)
        self._require_room(quadratic, timetable)
        couplings, most = quadratic.couplings, greatest(self.weight_bits)
        steps = whole_steps(couplings.data, self.weight_bits) or most
        largest = np.abs(couplings.data if couplings.nnz else quadratic.fields).max() or 1.0
        scale = most // steps * steps / largest
        weights = weight_codes(couplings, scale)
        # Each neuron's gain is over the length of its weights, so hubs freeze no sooner.
        lengths = np.maximum(np.sqrt(weights.power(2) @ np.ones(weights.shape[0])), 1)
        fraction, _, scale_fraction = self.arithmetic
        scales = np.round(2.0 ** (fraction + scale_fraction - GAIN_FRACTION) / lengths)
        return SparseProgram(
            quadratic=quadratic,
            neurons=timetable.neurons,
            order=np.arange(len(timetable.neurons)),
            weights=weights,
            biases=bias_codes(quadratic.fields, scale * RAIL, greatest(self.sum_bits), weights),
            scales=scales.clip(1, 2**SCALE_BITS - 1).astype(np.int64),
            sweep_clocks=timetable.steps + LATENCY - 1,
            timetable=timetable,
        )

    def ticks(self, program: SparseProgram, sweeps: int, is_frustrated: bool) -> list[Tick]:
        return sparse_ticks(sweeps, is_frustrated)

    @property
    def keywords(self) -> dict[str, Any]:
        return {"neurons": self.neurons, "links": self.links, "weight_bits": self.weight_bits}

    @property
    def capacity(self) -> str:
        return f"network of {self.neurons:,} neurons and {self.links:,} links"

    @property
    def most_neurons(self) -> int:
        return MOST_NEURONS

    @property
    def rows(self) -> int:
        return _depth(self.neurons, self.row_width, _FEWEST_ROWS)

    @property
    def steps(self) -> int:
        """The depth of its memory of links."""
        return _depth(self.links, self.cells, _FEWEST_STEPS)

    @property
    def row_width(self) -> int:
        """Its units: a power of two that divides the lanes."""
        wanted = min(max(self.cells // _LANES_A_UNIT, 1), _MOST_UNITS)
        return min(1 << wanted.bit_length() - 1, self.cells & -self.cells)

    @property
    def couplers(self) -> int:
        return self.cells

    @property
    def groups(self) -> int:
        return self.cells // self.row_width

    @property
    def sum_bits(self) -> int:
        """Of a lane's sum, which no neuron can overflow, and of a bias."""
        links = min(self.steps, self.rows * self.row_width)
        return (links * RAIL * greatest(self.weight_bits)).bit_length() + 1

    @property
    def level_bits(self) -> dict[str, int]:
        return {"carry": LEVEL_BITS, "gain": LEVEL_BITS, "noise": NOISE_BITS, "descends": 1}

    @property
    def arithmetic(self) -> CellArithmetic:
        """A scale's word reaches the inverse of a weight of 1, or for wide weights of a few."""
        scale_fraction = LEVEL_BITS + SCALE_BITS - GAIN_BITS
        fraction = SCALE_BITS + GAIN_FRACTION - scale_fraction + max(self.weight_bits - 6, 0)
        return CellArithmetic(fraction, CARRY_FRACTION, scale_fraction)

    def _timetable(self, quadratic: Quadratic) -> LinkTimetable:
        return compile_timetable(quadratic.couplings, self.groups, self.row_width, LATENCY)

    def _needs(self, quadratic: Quadratic, timetable: LinkTimetable) -> dict[str, int]:
        """The problem's own counts, unless its empty places or idle steps call for more."""
        needs = {"neurons": len(quadratic.fields), "links": max(quadratic.couplings.nnz, 1)}
        if len(timetable.neurons) > _depth(needs["neurons"], self.row_width, _FEWEST_ROWS):
            needs["neurons"] = timetable.neurons.size
        if timetable.steps > _depth(needs["links"], self.cells, _FEWEST_STEPS):
            needs["links"] = timetable.steps * self.cells
        return needs

    def _require_room(self, quadratic: Quadratic, timetable: LinkTimetable) -> None:
        for what, count, fits in (
            ("neurons", len(quadratic.fields), len(timetable.neurons) <= self.rows),
            ("links", quadratic.couplings.nnz, timetable.steps <= self.steps),
        ):
            if count > (held := getattr(self, what)) or not fits:
                needed = self._needs(quadratic, timetable)[what]
                spare = f" and needs room for {needed:,}" if needed > count else ""
                raise InputError(
                    f"the problem has {count:,} {what}{spare}, and the machine holds {held:,}; "
                    f"build it with --{what} {needed}"
                )


def _depth(entries: int, width: int, least: int) -> int:
    return max(1 << index_bits(-(-entries // width)), least)
