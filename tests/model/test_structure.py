from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import foveate as fv
from foveate_model.network.mesh import Mesh
from foveate_model.structure import Unrecognised, recognise, wiring_of
from foveate_model.structure.mesh import find_mesh


def random(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def test_a_quadratic_is_its_objective_at_every_corner():
    s, x = fv.spin("s", 3), fv.binary("x", (2, 2))
    energy = s @ (random(3, 3) @ s) + (x.sum() - 2) ** 2 + s @ (random(3, 4) @ x.reshape(-1))
    energy += (random(2, 2) * x * x.T).sum() + random(3) @ s
    problem = fv.Problem(fv.blocks(energy, [s, x]))
    found, network = recognise(problem), problem.network

    offsets = []
    for corner in map(np.array, product((-1.0, 1.0), repeat=7)):
        outputs = network.by_name(network.all_outputs(30 * corner, 1.0))
        spin_energy = corner @ found.couplings @ corner / 2 + found.fields @ corner
        offsets.append(energy.evaluate(outputs) - spin_energy)
    assert np.ptp(offsets) < 1e-10
    assert not found.couplings.diagonal().any()


def written_out(cost, v, penalty=0.5):
    rows, columns = v.sum(axis=1) - 1, v.sum(axis=0) - 1
    n = v.shape[0]
    constraints = fv.multiplier("λ", n) @ rows + fv.multiplier("μ", n) @ columns
    return fv.Problem(
        cost + constraints + penalty * (rows @ rows + columns @ columns - (v**2).sum())
    )


@pytest.mark.parametrize(
    ("cost", "maps"),
    [
        (lambda v: (v * (random(4, 4) @ v @ random(5, 4)[1:])).sum(), 2),
        (lambda v: (v * (np.abs(random(4, 4) + random(4, 4).T) @ v.roll(1, axis=1))).sum(), 1),
        (lambda v: (random(4, 4) * v).sum(), 0),
    ],
    ids=["asymmetric assignment", "tour", "linear"],
)
def test_a_permutation_is_its_cost_at_every_permutation(cost, maps):
    v = fv.binary("V", (4, 4))
    found = recognise(written_out(cost(v), v))
    offsets = [
        cost(v).evaluate({"V": p}) - np.sum(p * (found.coupled(p) / 2 + found.bias))
        for p in (np.eye(4)[list(order)] for order in permutations(range(4)))
    ]
    assert np.ptp(offsets) < 1e-10
    assert len(found.maps) == maps


@pytest.mark.parametrize("shape", [(4, 5), (1, 5), (5, 1)])
def test_the_membrane_gives_back_its_constants(shape):
    image = np.random.default_rng(0).random(shape)
    found = recognise(fv.membrane(image, smoothness=3.0, line_cost=0.07))
    assert (found.stiffness, found.line_cost) == pytest.approx((3.0, 0.07))
    assert found.data == pytest.approx(image)


def strangers():
    s, t, v = fv.spin("s", 3), fv.spin("t", 3), fv.binary("V", (3, 3))
    pairs, rows = s @ s.roll(1), v.sum(axis=1)
    membrane = fv.membrane(np.eye(3)).network.energy
    twice = fv.multiplier("λ", 3) @ (rows - 2)
    return {
        "it is not quadratic": (s * s.roll(1) * s.roll(2)).sum(),
        "is not quadratic": np.sin(s).sum(),
        "s has a rate": s.at_rate(0.5).sum(),
        "the gate of s changes": s.when(t).sum(),
        r"s\[1\] is never free": s.when([1, 0, 1]).sum(),
        "different objectives": fv.clocked(pairs, s.sum()),
        "no common energy": s @ t.sensed + t.sum(),
        "descend no common": written_out((v * (random(3, 3) @ v.sensed.roll(1, axis=1))).sum(), v),
        "w has a fixed gain": fv.spin("w", 2, gain=3).sum(),
        "cycle_cost": fv.Problem(pairs, cycle_cost=0.1),
        "counts its winners": fv.phase(pairs, winners=(s, 1)),
        "need multipliers both": fv.multiplier("λ", 3) @ (rows - 1),
        "to sums of 1": twice + fv.multiplier("μ", 3) @ (v.sum(axis=0) - 2),
        "mixes the rows with the columns": written_out((v * v.T).sum(), v),
        "not the surface of a weak membrane": membrane + 1e-3 * membrane**2,
    }


@pytest.mark.parametrize("reason", strangers())
def test_a_near_miss_is_not_recognised(reason):
    objective = strangers()[reason]
    with pytest.raises(Unrecognised, match=reason):
        recognise(objective if isinstance(objective, fv.Problem) else fv.Problem(objective))


def test_a_sum_constraint_is_never_multiplied_out_past_the_limit():
    x = fv.binary("x", 10_000)
    problem = fv.Problem((x.sum() - 3) ** 2)
    assert wiring_of(problem).weights.nnz < 3 * x.size
    with pytest.raises(Unrecognised, match="multiply out"):
        recognise(problem)


@pytest.mark.parametrize("periodic", list(product((False, True), repeat=2)))
def test_a_grid_is_found(periodic):
    grid = nx.grid_2d_graph(4, 6, periodic=periodic)
    problem = fv.maxcut(nx.to_scipy_sparse_array(grid, nodelist=sorted(grid)))
    assert recognise(problem).mesh() == Mesh(6, 4, "x" * periodic[1] + "y" * periodic[0])


def test_a_link_from_the_end_of_a_row_to_the_start_of_the_next_is_no_mesh():
    grid = nx.grid_2d_graph(4, 6)
    grid.add_edge((0, 5), (1, 0))
    assert find_mesh(csr_array(nx.to_scipy_sparse_array(grid, nodelist=sorted(grid)))) is None
