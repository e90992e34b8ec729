from itertools import pairwise, permutations, product

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from benchmarks.oracles import graph_cut
from foveate_model.network.noise import Noise
from foveate_model.structure import recognise
from foveate_sim.kernels.lanes import LANES, lanes_last
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.softassign import SoftassignSchedule
from foveate_sim.reference import Reference
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.softassign import SoftassignBatch

DATA = np.random.default_rng(0).random((3, 12, 12))
PROBLEMS = {
    "qubo": lambda: fv.qubo(np.random.default_rng(0).normal(size=(60, 60))),
    "assignment": lambda: fv.qap(*DATA[:2]),
    "membrane": lambda: fv.membrane(DATA[0]),
}


def finished(batch, slices=1):
    list(batch.advance(slices))
    return batch


@pytest.mark.parametrize("scale", [1e-30, 1, 1e12])
def test_a_qubo_is_solved_at_any_scale(scale):
    matrix = (DATA[0] - 0.5) * scale
    corners = np.array(list(product((0, 1), repeat=12)))
    least = np.sum(corners @ matrix * corners, axis=1).min()
    assert fv.solve(fv.qubo(matrix)).value == pytest.approx(least, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: fv.tsp(DATA[0, :7, :2] * 1e6),
        lambda: fv.qap(*DATA[:2, :7, :7]),
        lambda: fv.qap(*(DATA[:2, :7, :7] * (1 + 20 * np.eye(7)))),
        lambda: fv.matching(nx.path_graph(7), nx.lollipop_graph(3, 3)),
    ],
    ids=["tour", "asymmetric assignment", "heavy diagonals", "matching"],
)
def test_softassign_finds_the_best_permutation(make):
    problem = make()
    best = max if problem.sense == "max" else min
    expected = best(map(problem.instance.score, permutations(range(1, 8))))
    assert fv.solve(problem).value == pytest.approx(expected)


def test_a_noisy_picture_gets_the_labels_of_the_graph_cut():
    image = 0.3 * np.pad(np.ones((12, 16)), 8) + 0.7 * np.random.default_rng(0).random((28, 32))
    problem = fv.segmentation(image, means=(0.35, 0.65), smoothness=0.05)
    least = problem.instance.score(graph_cut(problem.instance))
    assert problem.instance.score(image > 0.5) > 1.2 * least
    assert fv.solve(problem).value == pytest.approx(least, rel=1e-4)


def test_the_membrane_breaks_at_the_edge_and_rests_elsewhere():
    image = 0.1 * DATA[0] + 0.7 * (np.arange(12) >= 5)
    problem = fv.membrane(image, smoothness=4, line_cost=0.1)
    found = fv.solve(problem).solution
    assert np.all(found["lines_x"] == (np.arange(11) == 4))
    assert not found["lines_y"].any()
    outputs = {"f": found["surface"], "lx": found["lines_x"], "ly": found["lines_y"]}
    membrane = recognise(problem)
    assert np.abs(membrane.gradients(outputs)[membrane.surface]).max() < 1e-4


@pytest.mark.parametrize("name", PROBLEMS)
def test_slices_leave_the_run_unchanged(name):
    stepper = choose_stepper(PROBLEMS[name](), "coarse")
    whole, sliced = (finished(stepper.start(0, 0, 9), slices) for slices in (1, 4))
    assert np.array_equal(whole.energies(), sliced.energies())


@pytest.mark.parametrize("name", PROBLEMS)
def test_replicas_are_ranked_as_their_answers_are(name):
    problem = PROBLEMS[name]()
    batch = finished(choose_stepper(problem, "coarse").start(0, 0, 2 if name == "qubo" else 60))
    values = [problem.answer(batch.state(lane), batch.gain).value for lane in range(LANES)]
    values, costs = np.array(values, dtype=float), batch.costs()
    valid = ~np.isnan(values)
    assert np.array_equal(valid, np.isfinite(costs))
    assert np.corrcoef(values[valid], costs[valid])[0, 1] == pytest.approx(1)


def test_softassign_is_the_limit_of_exponential_neurons_with_fast_multipliers():
    n, gain, feedback, duration, steps = 4, 3.0, 0.4, 2.0, 4000
    a, b, bias = DATA[:, :n, :n] * (1 - np.eye(n))

    def circuit(tau):
        v = fv.exponential("V", (n, n), initial=1 / n, jitter=0)
        energy = (v * (a @ v @ b.T + bias) - feedback / 2 * v**2).sum()
        for name, error in (("λ", v.sum(axis=1) - 1), ("μ", v.sum(axis=0) - 1)):
            # The penalty damps the multipliers' ringing.
            energy += fv.multiplier(name, n, tau=tau) @ error + error @ error / (2 * tau**0.5)
        return fv.Problem(fv.phase(energy, duration=duration), fv.Schedule(cycles=1, gain=gain))

    def outputs(problem):
        (stretch,) = Reference(problem, Noise(0)).run()
        return problem.answer(stretch.states[-1], gain).solution["V"]

    stepper = choose_stepper(circuit(1.0), "coarse")
    levels = np.log([gain * stepper.unit, feedback / stepper.unit, 1e-12, duration / steps])
    schedule = SoftassignSchedule(
        *(lanes_last(np.full((LANES, 2), x)) for x in levels), scalings=20
    )
    limit = finished(SoftassignBatch(stepper, lane_keys(0, 0), steps, schedule)).outputs()[0]

    errors = [np.abs(outputs(circuit(tau)) - limit).max() for tau in (1.0, 1e-1, 1e-2, 1e-3)]
    assert np.ptp(limit) > 0.3
    assert all(faster < slower / 2 for slower, faster in pairwise(errors))
    assert errors[-1] < 3e-4
