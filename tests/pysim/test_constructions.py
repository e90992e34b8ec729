"""The papers' constructions do what the papers say."""

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate_model.network.noise import Noise
from foveate_sim.reference import Reference

FORMS = ["penalty", "multiplier", "barrier", "effective-barrier"]


def cycle_energies(problem):
    stretches = list(Reference(problem, Noise(0), tolerance=1e-9).run())
    ends = stretches[len(problem.network.cycle) - 1 :: len(problem.network.cycle)]
    states = [stretches[0].states[0]] + [stretch.states[-1] for stretch in ends]
    return np.array([problem.energy(u, stretches[0].interval.gain) for u in states])


def assert_descends(problem):
    energies = cycle_energies(problem)
    assert np.diff(energies).max() < 1e-9
    assert energies[1] < energies[0]


def quadratic(seed, n=4):
    random = np.random.default_rng(seed)
    root = random.normal(size=(n, n))
    return root @ root.T / n + np.eye(n), random.normal(size=n) + 1


@pytest.mark.parametrize("seed", range(3))
def test_line_minimization_takes_the_exact_steps_of_steepest_descent(seed):
    (a, b), x, expected = quadratic(seed), fv.linear("x", 4), np.zeros(4)
    slowest = np.inf
    for _ in range(2):
        slope = a @ expected - b
        expected = expected - slope @ slope / (slope @ a @ slope) * slope
        slowest = min(slowest, slope @ a @ slope)
    # The search settles at the rate wᵀAw.
    cycle = fv.line_minimization(x @ a @ x / 2 - b @ x, x, duration=20 / min(slowest, 1))
    result = fv.solve(fv.Problem(cycle, fv.Schedule(2)))
    np.testing.assert_allclose(result.solution["x"], expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_line_minimization_descends(seed):
    (a, b), x = quadratic(seed), fv.linear("x", 4)
    energy = x @ a @ x / 2 - b @ x + (x**4).sum() / 4
    assert_descends(fv.Problem(fv.line_minimization(energy, x), fv.Schedule(5)))


def test_projection_is_a_forward_pass():
    random = np.random.default_rng(0)
    start, t1, t2, t3 = (random.normal(size=shape) for shape in (3, (5, 3), (4, 5), (2, 4)))
    x, h = fv.linear("x", 3, initial=start), fv.spin("h", 5, gain=1)
    k, y = fv.binary("k", 4, gain=2), fv.linear("y", 2)
    layers = [(h, t1 @ x + 0.2), (k, t2 @ h), (y, t3 @ k + x[:2])]
    cycle = fv.projection((x**2).sum() / 2, layers, duration=20, relax_duration=1)
    # The second cycle projects the x that the first one's relaxation left.
    outputs = fv.solve(fv.Problem(cycle, fv.Schedule(2))).solution
    relaxed = start / np.e
    hidden = (1 + np.tanh(2 * t2 @ np.tanh(t1 @ relaxed + 0.2))) / 2
    np.testing.assert_allclose(outputs["y"], t3 @ hidden + relaxed[:2], atol=1e-5)


@pytest.mark.parametrize(
    ("network", "colours"),
    [
        (nx.grid_2d_graph(4, 5), 2),
        (nx.cycle_graph(7), 3),
        (nx.complete_graph(4), 4),
        (nx.empty_graph(3), 1),
    ],
)
def test_colouring_parts_neighbours_and_descends(network, colours):
    links = nx.to_numpy_array(network)
    s = fv.spin("s", len(links), gain=2, jitter=0.3)
    problem = fv.Problem(fv.blocks(s @ links @ s / 2 + (s**4).sum(), duration=1), fv.Schedule(6))
    gates = [stage.motions[0].gate for stage in problem.network.stages]
    masks = np.array([np.ones(s.size) if gate is None else gate.evaluate({}) for gate in gates])
    assert len(masks) == colours
    assert (masks.sum(axis=0) == 1).all()
    assert not any(mask @ links @ mask for mask in masks)
    assert_descends(problem)


def test_colouring_sees_through_products_and_across_variables():
    f, line = fv.linear("f", 4), fv.binary("line", 3)
    assert len(fv.Problem(fv.blocks((f.diff() ** 2 * (1 - line)).sum())).network.stages) == 3


@pytest.mark.parametrize("form", FORMS)
def test_each_k_winner_form_keeps_the_best_k(form):
    x, bids = fv.binary("x", 7, gain=8, jitter=0), np.array([3, 6, 0, 4, 1, 5, 2]) / 18
    kwta_round = (x * (1 - x) / 2 - bids * x).sum() + fv.k_winners(x, 3, form, strength=1.5)
    outputs = fv.solve(fv.Problem(kwta_round, fv.Schedule(4))).solution["x"]
    np.testing.assert_allclose(outputs, [0, 1, 0, 1, 0, 1, 0], atol=0.05)


@pytest.mark.parametrize(
    ("form", "kind"),
    [
        *zip(FORMS, ["rate", "step"] * 2, strict=True),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in zip(FORMS, ["step", "rate"] * 2, strict=True)
        ),
    ],
)
def test_three_phase_attention_moves_only_the_best_k_and_descends(form, kind):
    s = fv.spin("s", 6, gain=1.5)
    energy = -s @ s.roll(1) / 5 - np.array([0.4, -0.9, 0.3, -0.5, 0.75, -0.6]) @ s
    cycle = fv.three_phase_attention(energy, s, 2, form=form, score=kind)
    problem = fv.Problem(cycle, fv.Schedule(3))
    *_, relax = Reference(fv.Problem(cycle, fv.Schedule(1)), Noise(0)).run()
    moved = problem.network.by_name(relax.states[-1] - relax.states[0])["s"]
    assert np.flatnonzero(moved).tolist() == [1, 4]
    assert_descends(problem)


def test_the_1987_network_follows_its_equations():
    random, n = np.random.default_rng(0), 3
    links = random.normal(size=(n * n, n * n))
    links += links.T
    v0 = random.uniform(0.2, 0.8, n * n)
    v = fv.binary("V", (n, n), gain=5, initial=v0.reshape(n, n), jitter=0)
    energy = v.reshape(-1) @ links @ v.reshape(-1) / 2
    force = links @ v0 + np.arctanh(2 * v0 - 1) / 5
    h = 2 * 5 * v0 * (1 - v0) * force**2
    settings = {
        "benefit": 3,
        "cost": 0.3,
        "contrast": 0.5,
        "rho": 0.4,
        "gain": 10,
        "duration": 1e-8,
    }

    def velocities(**options):
        problem = fv.Problem(fv.rate_attention(energy, v, 2.25, **settings, **options))
        stretch = next(Reference(problem, Noise(0)).run())
        return problem.network.by_name((stretch.states[1] - stretch.states[0]) / 1e-8)

    # Σr starts at a, so the cost of eq. 7 has no slope.
    pull = (-3 * h - 2 * 0.5 * 0.25).reshape(n, n)
    plain, windowed = velocities(), velocities(windows=True)
    for found in (plain, windowed):
        np.testing.assert_allclose(found["V"].ravel(), -0.25 * force, rtol=1e-3)
    np.testing.assert_allclose(plain["r"], -0.4 * 0.25 * (pull + np.arctanh(-0.5) / 10), rtol=1e-3)
    np.testing.assert_allclose(windowed["r_row"], -0.4 * 0.5 * pull.sum(axis=1), rtol=1e-3)
    np.testing.assert_allclose(windowed["r_column"], -0.4 * 0.5 * pull.sum(axis=0), rtol=1e-3)


def rolled(corners, k=1):
    """One cycle of windows of side 4, where the work lies in squares of that side."""
    target = np.zeros((8, 12))
    for top, left in corners:
        target[top : top + 4, left : left + 4] = 1
    x = fv.linear("x", target.shape)
    cycle = fv.rolling_attention(((x - target) ** 2).sum() / 2, x, side=4, k=k)
    result = fv.solve(fv.Problem(cycle, fv.Schedule(1)))
    np.testing.assert_allclose(result.solution["x"], target, atol=1e-3)
    return np.flatnonzero(result.solution["χ"] > 0.5).tolist()


@pytest.mark.parametrize(("left", "owner"), [(0, 0), (1, 0), (3, 1), (5, 1), (7, 2)])
def test_a_window_rolls_onto_the_work_and_hands_off_past_half_way(left, owner):
    assert rolled([(1, left)]) == [owner]


def test_k_windows_roll_at_once():
    assert rolled([(1, 0), (3, 7)], k=2) == [0, 5]
