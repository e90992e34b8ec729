"""The `lattice` machine: N cells that update N neurons of a 4-neighbour mesh on every clock."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy.sparse import csr_array

from foveate_model.machines.machine import MAX_NEURONS, LogicEstimate
from foveate_model.machines.streaming import lattice_schedules as schedules
from foveate_model.machines.streaming.lattice_rows import (
    MOST_PASSES,
    LatticeRows,
    count_rows,
    cut_into_rows,
    most_rows,
)
from foveate_model.machines.streaming.machine import MOST_CELLS, StreamingMachine
from foveate_model.machines.streaming.program import (
    EMPTY,
    StreamingProgram,
    bias_codes,
    weight_codes,
)
from foveate_model.machines.streaming.rules import RULES
from foveate_model.machines.streaming.ticks import Tick
from foveate_model.machines.streaming.words import (
    NOISE_BITS,
    RAIL,
    CellArithmetic,
    bits_to_hold,
    greatest,
    whole_steps,
)
from foveate_model.machines.torus import DEFAULT_MESH
from foveate_model.network.mesh import DIRECTIONS, Mesh
from foveate_model.structure import Unrecognised
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools, Floats, Ints

SCAN_CLOCKS = 7
"""From the start of a pass until its first row is read."""
_FLAG_CLOCKS = 8  # that a change takes beyond its cell, to mark a block
_OVERLAP_CLOCKS = 3  # for which a pass may scan while the last one's final row is in the cells
_BLOCKS, _LEAST_BLOCK_ROWS = 64, 4
_WIDEST_USUAL_WEIGHT = 6
_MORE_BIAS_BITS = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class LatticeProgram(StreamingProgram):
    """`links` has each place's weights: west, east, north and south. `typical` is their RMS."""

    layout: LatticeRows
    links: Ints
    typical: float

    @cached_property
    def has_equal_weights(self) -> bool:
        """Whether all have one size, and no neuron has a bias."""
        return not self.biases.any() and np.abs(self.links).max() <= self.typical

    def lies_as(self, other: StreamingProgram) -> bool:
        return super().lies_as(other) and np.array_equal(
            self.layout.neighbours, cast(LatticeProgram, other).layout.neighbours
        )

    def warnings(self) -> Iterator[str]:
        yield from super().warnings()
        if self.quadratic.fields.any() and not self.biases.any():
            yield "every bias rounds to zero; raise --bias-bits and --weight-bits"


@dataclass(frozen=True, kw_only=True)
class Lattice(StreamingMachine[LatticeProgram]):
    """A lattice that takes any mesh within its own, either way round.

    Its rows are grouped in blocks, each with one flag that says whether a descent may skip it.
    """

    kind, syntax = "lattice", "lattice:N"
    logic: ClassVar[Mapping[str, LogicEstimate]] = {"digital": LogicEstimate(80.0, 1200, 150)}
    sizes: ClassVar[Mapping[str, int]] = {"number of cells": MOST_CELLS}
    options = StreamingMachine.options | {"mesh", "bias_bits", "init"}
    dynamics = tuple(RULES)

    bias_bits: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        bits, most = self.bias_bits, self.drive_bits
        require_count("the number of bias bits", bits, least=2 if bits else 0, most=most)
        if self.mesh and math.prod(self._sides) > MAX_NEURONS:
            raise InputError(
                f"a {self.capacity} has {math.prod(self._sides):,} neurons, and a lattice holds "
                f"{MAX_NEURONS:,} at most; use a torus with --memory external"
            )

    def require_suits(self, quadratic: Quadratic) -> None:
        _mesh_of(quadratic)

    def built_for(self, quadratic: Quadratic | None, **options: Any) -> Self:
        mesh, bits, has_biases = Mesh.parse(DEFAULT_MESH), self.weight_bits, True
        if quadratic is not None:
            mesh = replace(_mesh_of(quadratic), periodic="")
            has_biases = bool(quadratic.fields.any())
            bits = bits_to_hold(quadratic.couplings.data, _WIDEST_USUAL_WEIGHT)
        mesh = Mesh.parse(options["mesh"]) if "mesh" in options else mesh
        built = replace(self, mesh=mesh, weight_bits=options.get("weight_bits", bits))
        usual = built.weight_bits + _MORE_BIAS_BITS if has_biases else 0
        return replace(built, bias_bits=options.get("bias_bits", usual))

    def compile(self, quadratic: Quadratic) -> LatticeProgram:
        if quadratic.fields.any() and not self.bias_bits:
            bits = self.weight_bits + _MORE_BIAS_BITS
            raise InputError(
                f"the problem has biases, and the machine none; build it with --bias-bits {bits}"
            )
        grid, mesh = self._orient(_mesh_of(quadratic))
        layout = cut_into_rows(grid, mesh, self.cells, self.block_rows)
        scale = self._weight_scale(quadratic)
        weights = weight_codes(quadratic.couplings, scale)
        biases = np.zeros(grid.size, dtype=np.int64)
        if self.bias_bits:
            unit = scale * self.rule.rail / 2**self.bias_shift
            biases = bias_codes(quadratic.fields, unit, greatest(self.bias_bits), weights)
        passes = [np.array(rows) for rows in layout.passes]
        links = _by_direction(weights, grid, mesh)[layout.neurons]
        return LatticeProgram(
            quadratic=quadratic,
            neurons=layout.neurons,
            order=np.concatenate(passes),
            weights=weights,
            biases=biases << self.bias_shift,
            scales=np.ones_like(biases),
            sweep_clocks=sum(self.pass_clocks(layout, rows, descends=False) for rows in passes),
            layout=layout,
            links=np.where(layout.neurons[..., None] == EMPTY, 0, links),
            typical=_rms(weights.data) or 2.0 ** (self.weight_bits - 2),
        )

    def ticks(self, program: LatticeProgram, sweeps: int, is_frustrated: bool) -> list[Tick]:
        if not self.rule.descends:
            turn = 1 << self.rule.state_bits
            return schedules.cosm_ticks(sweeps, program.typical, self.weight_bits, turn)
        glass = schedules.EQUAL_WEIGHTS if program.has_equal_weights else schedules.UNEQUAL_WEIGHTS
        stages = glass if is_frustrated else schedules.IMAGE
        return schedules.hopfield_ticks(sweeps, program.typical, self.weight_bits, stages)

    def most_clocks(self, program: LatticeProgram, tick: Tick) -> int:
        longer = self.pause(tick.descends) - self.pause(descends=False)
        return tick.sweeps * (program.sweep_clocks + longer * len(program.layout.passes))

    def pass_clocks(self, layout: LatticeRows, rows: Ints, descends: bool) -> int:
        return SCAN_CLOCKS + len(rows) + layout.fetches(rows) + self.pause(descends)

    def stale_blocks(self, program: StreamingProgram, stale: Bools) -> Bools:
        """Whether each block has one of the program's `stale` rows."""
        flags = np.zeros(self.blocks, dtype=np.bool_)
        flags[program.order[stale[program.order]] // self.block_rows] = True
        return flags

    def pause(self, descends: bool) -> int:
        """After a pass: until the next can read its states, or in a descent its flags."""
        return self.cell_clocks + (_FLAG_CLOCKS if descends else -_OVERLAP_CLOCKS)

    @property
    def cell_clocks(self) -> int:
        """A cell's latency: five clocks, one more to add a bias, and one more to multiply."""
        return 5 + bool(self.bias_bits) + (self.weight_bits > 2 or not self.rule.descends)

    @property
    def keywords(self) -> dict[str, Any]:
        mesh = "{}x{}".format(*self._sides)
        return {"mesh": mesh, "weight_bits": self.weight_bits, "bias_bits": self.bias_bits}

    @property
    def capacity(self) -> str:
        return "mesh of {}x{}".format(*self._sides)

    @property
    def most_neurons(self) -> int:
        return MAX_NEURONS

    @property
    def rows(self) -> int:
        return self.blocks * self.block_rows

    @property
    def row_width(self) -> int:
        return self.cells

    @property
    def couplers(self) -> int:
        return len(DIRECTIONS) * self.cells

    @property
    def block_rows(self) -> int:
        return max(1 << ((self._filled_rows - 1) // _BLOCKS).bit_length(), _LEAST_BLOCK_ROWS)

    @property
    def blocks(self) -> int:
        """Each pass begins a new one."""
        return -(-self._filled_rows // self.block_rows) + MOST_PASSES - 1

    @property
    def skips_rows(self) -> bool:
        return self.rule.descends

    @property
    def drive_bits(self) -> int:
        """Of the sum of four links. A bias has the same range, since a larger could do no more."""
        return (4 * RAIL * greatest(self.weight_bits)).bit_length() + 1

    @property
    def bias_shift(self) -> int:
        """A bias's word is the top of a drive's."""
        return self.drive_bits - self.bias_bits

    @property
    def level_bits(self) -> dict[str, int]:
        if self.rule.descends:
            return {"carry": 2, "gain": self.weight_bits, "noise": NOISE_BITS, "descends": 1}
        return {"step": schedules.STEP_BITS, "kick": schedules.KICK_BITS}

    @property
    def arithmetic(self) -> CellArithmetic:
        return CellArithmetic(fraction=self.weight_bits - 2)

    @property
    def _sides(self) -> tuple[int, int]:
        assert self.mesh is not None
        return self.mesh.width, self.mesh.height

    @property
    def _filled_rows(self) -> int:
        """Enough for its own mesh whichever way round is quicker, and so for any within it."""
        ways = (self._sides, self._sides[::-1])
        sides = min(ways, key=lambda sides: count_rows(Mesh(*sides), self.cells))
        return most_rows(*sides, self.cells)

    def _orient(self, mesh: Mesh) -> tuple[Ints, Mesh]:
        """The neuron at each point of the mesh, which is transposed if that takes fewer rows."""
        sides, held = (mesh.width, mesh.height), self._sides
        if any(side > most for side, most in zip(sorted(sides), sorted(held), strict=True)):
            raise InputError(
                "the problem's mesh is {}x{}, and the machine holds {}x{}; ".format(*sides, *held)
                + "build it with --mesh {}x{}".format(*map(max, sides, held))
            )
        grid = np.arange(math.prod(sides)).reshape(mesh.height, mesh.width)
        swapped = "x" * ("y" in mesh.periodic) + "y" * ("x" in mesh.periodic)
        ways = (grid, mesh), (grid.T, Mesh(mesh.height, mesh.width, swapped))
        return min(ways, key=lambda way: count_rows(way[1], self.cells))

    def _weight_scale(self, quadratic: Quadratic) -> float:
        """Codes to a weight: exact if it can be, and with their RMS near a power of two."""
        weights, most = quadratic.couplings.data, greatest(self.weight_bits)
        if not len(weights):
            return float(4 * most / (np.abs(quadratic.fields).max() or 1.0))
        largest, rms = float(np.abs(weights).max()), _rms(weights)
        if steps := whole_steps(weights, self.weight_bits):
            scales = np.arange(most // steps, 0, -1) * steps / largest
            powers = np.log2(scales * rms)
            return float(scales[np.abs(powers - powers.round()).round(1).argmin()])
        return float(2 ** math.floor(math.log2((most + 0.49) * rms / largest)) / rms)


def _mesh_of(quadratic: Quadratic) -> Mesh:
    if (mesh := quadratic.mesh()) is None:
        raise Unrecognised("it needs a mesh whose neurons are numbered row by row")
    return mesh


def _rms(weights: Floats) -> float:
    """Of those that are not 0."""
    return math.sqrt(np.sum(np.square(weights, dtype=float)) / max(np.count_nonzero(weights), 1))


def _by_direction(weights: csr_array, grid: Ints, mesh: Mesh) -> Ints:
    """Each neuron's weights to its west, east, north and south."""
    table, neurons = neighbour_table(mesh), grid.ravel()
    points, directions = np.nonzero(table != NO_NEIGHBOUR)
    links = np.zeros_like(table)
    if len(points):
        links[neurons[points], directions] = weights[
            neurons[points], neurons[table[points, directions]]
        ]
    return links
