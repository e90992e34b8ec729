"""What a designer pays for: the cells that a network becomes."""

from collections import Counter

import numpy as np
import pytest

import foveate as fv
from foveate.verify.circuits.designing import design_for
from foveate_model.language.functions import FUNCTIONS
from foveate_model.support.types import no_progress
from foveate_spice.generators.fixed.netlist import build_circuit
from foveate_spice.ir.names import stems
from foveate_spice.tech import technology_for
from foveate_spice.tech.cells import SHAPERS


def design(objective):
    problem = (
        objective if isinstance(objective, fv.Problem) else fv.Problem(objective, fv.Schedule(2))
    )
    return design_for(problem, technology_for(), 0, None, no_progress)[0]


def parts(objective):
    """How many of each cell, and how many resistors, lie outside the cells' definitions."""
    elements = build_circuit(design(objective)).elements
    return Counter("resistor" if x.kind == "R" else x.kind for x in elements)


def test_max_cut_is_neurons_clamps_and_resistors(examples):
    resistors = 2 * 15 + 10 + 10
    assert parts(fv.read(examples / "prism.txt")) == {
        "spin_neuron": 10,
        "clamp": 10,
        "resistor": resistors,
    }


def test_a_sum_constraint_takes_one_amplifier_and_no_inverter():
    x = fv.binary("x", 40)
    found = parts((x.sum() - 3) ** 2 / 20)
    assert (found["amplifier"], found["inverter"], found["resistor"]) == (1, 0, 3 * 40 + 1)


def test_a_kronecker_product_is_not_multiplied_out():
    n, random = 6, np.random.default_rng(0)
    v, w = fv.binary("v", (n, n)), fv.binary("w", (n, n))
    found = parts((v * (random.random((n, n)) @ w.held @ random.random((n, n)))).sum())
    assert found["resistor"] == 2 * n**3 + n**2


def test_only_a_variable_that_also_moves_needs_a_hold():
    x, y = fv.linear("x", 3), fv.linear("y", 3, initial=1)
    assert parts(((x - y.held) ** 2).sum())["hold"] == 0
    assert parts(((x - x.held - y.held) ** 2).sum())["hold"] == 3


def test_one_latch_serves_a_whole_block():
    x, gate = fv.spin("x", (2, 5)), fv.binary("gate", (2, 1), initial=0.9)
    assert parts(x.when(gate).sum())["latch"] == 2


def test_clocks_never_overlap():
    x = fv.spin("x")
    built = design(fv.phase(x, duration=0.003) ^ fv.clocked(-x, 2 * x, duration=1, repeat=2))
    clocks = [
        np.transpose(built.clocking.clock(built.intervals, s)) for s in built.problem.network.stages
    ]
    assert all((np.diff(times) > 0).all() for times, _ in clocks)
    corners = np.concatenate([times for times, _ in clocks])
    levels = np.array([np.interp(corners, *clock) for clock in clocks])
    assert np.count_nonzero(levels, axis=0).max() == 1


def test_every_function_has_a_shaper():
    assert SHAPERS.keys() == FUNCTIONS.keys()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ξ", "λ", "V", "v", "v2"], ["xi", "lambda", "v", "v2", "v22"]),
        (["é_1", "2", "✓"], ["e1", "x2", "x"]),
    ],
)
def test_node_names(names, expected):
    assert stems(names) == expected
