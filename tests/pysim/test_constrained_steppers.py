"""The kernels for constraints, their monitors, and the search that stops when it is done."""

from dataclasses import replace
from itertools import product

import dimod
import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate.sampler import Sampler
from foveate_model.dynamics.memcomputing import Memcomputing
from foveate_model.network.noise import Noise
from foveate_sim.reference import Reference
from foveate_sim.solvers.steppers import choose_stepper


def planted_clauses(size, count, seed=0):
    random = np.random.default_rng(seed)
    hidden = random.choice([-1, 1], size + 1)
    chosen = np.argsort(random.random((2 * count, size)))[:, :3] + 1
    signs = random.choice([-1, 1], chosen.shape)
    return (chosen * signs)[(signs == hidden[chosen]).any(axis=1)][:count].tolist()


def mixed_program(seed):
    """It has clauses, rows, an equation, products in a row, and costs of both signs."""
    random, x = np.random.default_rng(seed), fv.binary("x", 9)
    w, c, q = random.integers(1, 9, 9), random.integers(-9, 5, 9), random.integers(-3, 4, (9, 9))
    rules = [
        w @ x <= 25,
        x[:4].sum() == 2,
        x[4] + x[5] <= 1,
        x[0] * x[6] + 2 * x[6] * x[7] + x[6] >= x[8],
    ]
    return fv.Problem(c @ x + x @ q @ x + 3 * x[1] * x[2] * x[3], constraints=rules)


def finished(batch):
    for _ in batch.advance():
        pass
    return batch


@pytest.mark.parametrize("seed", range(4))
def test_the_kernel_keeps_exact_books_and_finds_the_optimum(seed):
    problem = mixed_program(seed)
    system, batch = (
        problem.instance.system,
        finished(choose_stepper(problem, None).start(0, 0, 777)),
    )
    assert np.array_equal(batch._state.totals[[2, 0, 1]], system.tally(batch.variables["x"] > 0))
    _, faults, costs = system.tally(batch.monitor.states > 0)
    assert not faults.any() and np.array_equal(costs, batch.monitor.ranks)
    values = (problem.corner_answer(np.array(x)).value for x in product([False, True], repeat=9))
    assert fv.solve(problem).value == min(x for x in values if x is not None)


def test_with_no_noise_each_bit_descends_the_weighted_energy():
    problem = mixed_program(5)
    system, stepper = problem.instance.system, choose_stepper(problem, None)
    stepper.ranges["noise"] = (1e-12, 1e-12)
    batch, hard = stepper.start(0, 0, 9), system.clauses.shape[0]
    batch._take((0, 3, 9))
    bits, state = batch.variables["x"] > 0, batch._state
    weights, row_weights = state.weights.copy(), state.row_weights.copy()

    def energy():
        broken = system.all_clauses @ (2 * bits - 1) == -np.diff(system.all_clauses.indptr)[:, None]
        sums = system.sums(bits, broken[hard:]).T
        excess = (np.maximum(sums - system.upper, system.lower - sums) / system.row_units).T
        return (weights * broken).sum(0) + (
            row_weights * (excess + batch.rates.margin).clip(0)
        ).sum(0)

    for i in range(9):
        bits[i] = False
        low = energy()
        bits[i] = True
        bits[i] = energy() < low
    batch._take((3, 4, 9))
    assert np.array_equal(bits, batch.variables["x"] > 0)


def test_with_short_steps_the_memory_kernel_follows_the_definition():
    problem = fv.maxsat([[1], [-2, 3]], [2, 1], hard=[*planted_clauses(6, 12), [1, 2, 3, -4, 5]])
    rule = Memcomputing(step=1e-4, wall=2000)
    batch = choose_stepper(problem, "coarse", rule).start(0, 0, 5000)
    network = replace(rule.formulate(problem), schedule=fv.Schedule(round(0.5 / rule.pace)))

    def state():
        return np.concatenate([batch.variables[x.name][:, 0] for x in network.network.variables])

    start = state().astype(float)
    *_, last = Reference(network, Noise(0), 1e-5).run(start=start)
    batch._take((0, 5000, 5000))
    assert np.abs(state() - last.states[-1]).max() < 0.02 < 0.3 < np.abs(state() - start).max()


@pytest.mark.parametrize("stepper", ["coarse", "circuit", "reference"])
@pytest.mark.parametrize("dynamics", [None, pytest.param("memory", marks=pytest.mark.slow)])
def test_every_stepper_satisfies_a_formula_and_then_stops(stepper, dynamics):
    clauses = planted_clauses(15, 60)
    result = fv.solve(fv.sat(clauses), stepper=stepper, dynamics=dynamics, trace=True)
    assert (result.value, result.feasible, result.readout) == (0, True, "best")
    assert all(any(result.solution[abs(x) - 1] == (x > 0) for x in clause) for clause in clauses)
    assert result.trace["step" if stepper == "coarse" else "time"][-1] < 50
    assert stepper == "coarse" or len(result.trace["time"]) >= result.trace["time"][-1]


@pytest.mark.parametrize("options", [{}, {"time": 0.05, "threads": 2}, {"time": 0.05, "steps": 40}])
@pytest.mark.parametrize("problem", [fv.sat(planted_clauses(80, 340)), mixed_program(0)])
def test_a_run_that_stopped_is_replayed_by_its_steps(problem, options):
    first = fv.solve(problem, seed=3, **options)
    again = fv.solve(problem, seed=3, steps=first.steps, replicas=first.replicas, threads=1)
    assert (str(again.solution), again.values) == (str(first.solution), first.values)


def test_counted_replicas_each_run_until_they_are_solved():
    problem = fv.sat(planted_clauses(80, 340))
    assert None in fv.solve(problem).values
    counted = fv.solve(problem, replicas=12, target=0)
    assert counted.values == [0] * 12 and counted.tts_steps < counted.steps / 10


def test_a_contradiction_is_not_found_and_never_called_unsatisfiable(cli, tmp_path):
    (tmp_path / "a.cnf").write_text("p cnf 2 4\n1 1 0\n-1 0\n2 -2 0\n2 0\n")
    run = cli("solve", tmp_path / "a.cnf", "--json", "-o", tmp_path / "run")
    record = run.record
    assert (run.exit_code, record["feasible"], record["value"]) == (1, False, 1)
    assert record["broken"] == [f"clause {1 + record['solution'][0]}"]
    assert set(record["values"]) == {None} and (tmp_path / "run" / "broken.png").exists()
    fv.report(tmp_path / "run")
    for text in (
        cli("solve", tmp_path / "a.cnf").output,
        (tmp_path / "run/report.html").read_text(),
    ):
        assert record["broken"][0] in text and "unsatisfiable" not in text


@pytest.mark.parametrize("stepper", ["coarse", "circuit"])
def test_problems_with_nothing_to_choose(stepper):
    problems = fv.sat([]), fv.sat([], 2), fv.sat([[], [1]]), fv.clique(nx.Graph())
    results = [fv.solve(x, stepper=stepper) for x in problems]
    assert [(x.value, x.feasible) for x in results] == [(0, True), (0, True), (1, False), (0, True)]


def test_too_few_colours_leave_the_fewest_clashes():
    result = fv.solve(fv.colouring(nx.complete_graph(5), 3), steps=500)
    assert (result.value, result.feasible, len(result.broken)) == (2, False, 2)


@pytest.mark.parametrize(
    ("name", "options", "value"),
    [
        ("seating.cnf", {}, 0),
        ("menu.wcnf", {}, 6),
        ("exams.col", {"colours": 4}, 0),
        ("friends.clq", {}, 5),
        ("cargo.lp", {}, 64),
        ("crews.mps", {}, 9),
    ],
)
def test_the_examples_reach_their_optima(examples, name, options, value):
    problem = fv.read(examples / name, **options)
    assert (
        fv.solve(problem).value == fv.solve(problem, stepper="circuit", replicas=8).value == value
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"machine": "crossbar:8"}, "no multiplier neurons and no monitor.*use full"),
        ({"machine": "virtual:8"}, "no multiplier neurons and no monitor.*use full"),
        ({"dynamics": "cim"}, "it has clauses or constraints"),
        ({"dynamics": "memory"}, "clauses alone"),
    ],
)
def test_what_cannot_serve_says_so(options, message):
    with pytest.raises(fv.InputError, match=message):
        fv.solve(mixed_program(0), **options)


def test_the_sampler_takes_constraints_and_polynomials():
    model = dimod.generators.random_knapsack(8, seed=1)
    found = Sampler().sample_cqm(model, num_reads=5, seed=0)
    exact = dimod.ExactCQMSolver().sample_cqm(model).filter(lambda read: read.is_feasible)
    assert len(found) == 5 and found.record.is_feasible.all()
    assert found.first.energy == exact.first.energy
    polynomial = dimod.BinaryPolynomial({"abc": 2, "bcd": -1, "ad": 1, "b": 0.5}, "SPIN")
    best = dimod.ExactPolySolver().sample_poly(polynomial).first.energy
    assert Sampler().sample_poly(polynomial, seed=0).first.energy == best


@pytest.mark.parametrize(
    ("name", "options"), [("sat/uf50-01.cnf", {}), ("colouring/myciel5.col", {"colours": 6})]
)
@pytest.mark.slow
def test_the_circuit_stepper_solves_public_files(data, name, options):
    problem = fv.read(data / name, **options)
    assert fv.solve(problem, stepper="circuit", replicas=8, target=0).success >= 0.5
