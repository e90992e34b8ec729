"""Each dynamics solves any quadratic problem, and each kernel follows its definition."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import diags_array
from scipy.stats import chisquare

import foveate as fv
from benchmarks import generated
from foveate_model.dynamics import QUADRATIC_DYNAMICS, parse_dynamics
from foveate_model.dynamics.bifurcation import Bifurcation
from foveate_model.dynamics.cosm import Cosm
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.network.noise import Noise
from foveate_model.problems.ising import Ising
from foveate_sim.kernels import couplings
from foveate_sim.kernels.cosm import CIRCLE
from foveate_sim.kernels.lanes import LANES, WIDE_LANES, kernel, store
from foveate_sim.reference import Reference
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.ising import cosm, narrow
from foveate_sim.solvers.steppers.ising.bifurcation import BifurcationStepper, StepRecipe

FORMS = ["bifurcation:form=ballistic", "bifurcation:form=discrete"]
ALL = [*(name for name in QUADRATIC_DYNAMICS if name != "bifurcation"), *FORMS]
CONTINUOUS = ["oscillator", "cim", *FORMS]
CORNERS = np.array(list(product((0, 1), repeat=10)))


def spin_glass(size=10, scale=1.0, seed=0):
    random = np.random.default_rng(seed)
    upper = np.triu(random.normal(size=(size, size)), 1)
    return fv.ising(scale * (upper + upper.T), scale * random.normal(size=size))


def values_of(problem):
    return np.array([problem.instance.score(corner) for corner in CORNERS])


def finished(stepper, steps, slices=1):
    batch = stepper.start(0, 0, steps)
    list(batch.advance(slices))
    return batch


@pytest.mark.parametrize("dynamics", ALL)
@pytest.mark.parametrize("scale", [1e-20, 1e12])
def test_the_ground_state_with_fields_is_found_at_any_scale(dynamics, scale):
    problem = spin_glass(scale=scale)
    result = fv.solve(problem, dynamics=dynamics, steps=300, replicas=64)
    assert (result.dynamics, result.stepper) == (dynamics, "coarse")
    assert result.value == values_of(problem).min()


@pytest.mark.parametrize("dynamics", CONTINUOUS)
def test_the_circuit_finds_it_too(dynamics):
    problem = spin_glass()
    result = fv.solve(problem, dynamics=dynamics, stepper="circuit", replicas=16)
    assert (result.value, result.readout) == (values_of(problem).min(), "last")


@pytest.mark.parametrize("dynamics", CONTINUOUS)
def test_a_spin_that_feels_nothing_does_not_run_away_in_a_long_run(dynamics):
    problem = fv.maxcut(np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]]))
    assert fv.solve(problem, dynamics=dynamics, cycles=400).value == 1


@pytest.mark.parametrize("dynamics", QUADRATIC_DYNAMICS)
def test_a_tenth_of_the_replicas_reach_a_published_optimum(dynamics, data):
    result = fv.solve(fv.read(data / "maxcut/g05_60.0"), dynamics=dynamics, target=536)
    assert result.success >= 0.1


@pytest.mark.parametrize("dynamics", ALL)
def test_a_written_quadratic_is_answered_in_its_own_variables(dynamics):
    x, s = fv.binary("x", (2, 2)), fv.spin("s")
    energy = (x.sum() - 1) ** 2 + (x * (1 - x)).sum() - x[1, 0] + s * x[1, 0]
    result = fv.solve(energy, dynamics=dynamics, stepper="coarse")
    assert (result.solution["x"].tolist(), result.solution["s"]) == ([[0, 0], [1, 0]], -1)
    assert result.value == -2


@pytest.mark.parametrize("dynamics", ["hopfield", "pbit:temperature=3"])
def test_each_replica_has_its_own_value_where_that_is_not_what_the_neurons_descend(dynamics):
    s, (weights, fields) = fv.spin("s", 10), spin_glass().instance.spin_glass()
    objective = s.held @ (weights @ s) + fields @ s
    result = fv.solve(objective, dynamics=dynamics, stepper="coarse", steps=2, replicas=11)
    assert len(set(result.values)) > 2
    assert result.values == pytest.approx([objective.evaluate(x) for x in result.solutions])


def star(leaves):
    weights = np.zeros((leaves + 1, leaves + 1))
    weights[0, 1:] = weights[1:, 0] = 1
    return fv.maxcut(weights)


@pytest.mark.parametrize("dynamics", [None, "oscillator"])
def test_a_hub_comes_to_rest(dynamics):
    assert fv.solve(star(1000), dynamics=dynamics, steps=200, replicas=8).value > 990


def test_oscillators_that_all_pull_together_lock():
    ferromagnet = fv.ising(np.eye(200) - 1, np.zeros(200))
    assert fv.solve(ferromagnet, dynamics="oscillator", steps=50, replicas=8).value == -19_900


@pytest.mark.parametrize("dynamics", ALL)
@pytest.mark.parametrize("fields", [[], [0.0], [0, 0, 0], [2, -1, 0]])
def test_spins_with_no_couplings(dynamics, fields):
    problem = fv.ising(np.zeros((len(fields), len(fields))), np.array(fields))
    assert fv.solve(problem, dynamics=dynamics, steps=200).value == -np.abs(fields).sum()


@pytest.mark.parametrize("dynamics", ALL)
def test_threads_slices_and_further_replicas_change_no_replica(dynamics):
    problem = generated.random_graph(90, 6, generated.normal)
    few, many = (
        fv.solve(problem, dynamics=dynamics, steps=20, replicas=count, threads=threads, seed=3)
        for count, threads in ((5, 1), (70, 2))
    )
    assert many.values[:5] == few.values and len(set(many.values)) > 1
    assert many.values == [problem.score(solution) for solution in many.solutions]
    stepper = choose_stepper(problem, "coarse", parse_dynamics(dynamics))
    assert np.array_equal(*(finished(stepper, 25, slices).spins() for slices in (1, 7)))


@pytest.mark.parametrize("temperature", [1.5, 4.0])
def test_p_bits_at_a_fixed_temperature_sample_the_boltzmann_distribution(temperature):
    problem, samples = spin_glass(), 40_000
    dynamics = f"pbit:temperature={temperature}"
    found = fv.solve(problem, dynamics=dynamics, steps=150, replicas=samples).values
    values = np.sort(values_of(problem))
    counts = np.bincount(np.abs(np.subtract.outer(found, values)).argmin(1), minlength=len(values))

    def chance_of_these_counts(temperature):
        weights = np.exp(-(values - values[0]) / temperature)
        expected = samples * weights / weights.sum()
        common = expected >= 10
        pooled = ([*x[common], x[~common].sum()] for x in (counts, expected))
        return chisquare(*pooled).pvalue

    assert chance_of_these_counts(temperature) > 1e-3
    assert chance_of_these_counts(1.1 * temperature) < 1e-6


_CYCLES = 200


def defined(dynamics, problem, start, duration):
    """The variables after so long under the definition in the language, with a smooth ramp."""
    network = replace(dynamics, cycles=_CYCLES).formulate(problem)
    (stage,) = network.network.stages
    network = replace(
        network, objective=fv.phase(stage.phase.objective, duration=duration / _CYCLES)
    )
    u = np.concatenate([start[variable.name] for variable in network.network.variables])
    reference = Reference(network, Noise(0), tolerance=1e-7)
    for interval in network.network.intervals(network.schedule):
        u = reference.advance(interval, np.array([interval.start, interval.end]), u, held=u)[-1]
    return network.network.by_name(u)


def gap(stepper, dynamics, duration, steps, lane=3):
    """Between the kernel and the definition, from the same start."""
    batch = stepper.start(0, 0, steps)
    start = batch.waveforms(lane)
    list(batch.advance())
    found = batch.waveforms(lane)
    expected = defined(dynamics, stepper.glass.source, start, duration)
    assert max(np.abs(expected[name] - start[name]).max() for name in start) > 0.3
    return max(np.abs(found[name] - expected[name]).max() for name in found)


@pytest.mark.parametrize(("name", "quiet"), [("oscillator", {"noise": (0, 0)}), ("cim", {})])
def test_a_kernel_converges_to_its_definition(name, quiet):
    def gap_at(steps):
        dynamics = replace(parse_dynamics(name), step=2 / steps, **quiet)
        return gap(choose_stepper(spin_glass(), "coarse", dynamics), dynamics, 2, steps)

    long, short = gap_at(100), gap_at(2000)
    assert short < min(long / 8, 0.01)


@pytest.mark.parametrize("form", ["ballistic", "discrete"])
def test_the_bifurcation_kernel_follows_its_definition_between_the_walls(form):
    dynamics, dt = Bifurcation(form, pump=(-2.0, -1.0), steepness=200), 0.1
    springs, kicks = dt**2 * (1 - np.array(dynamics.pump)), [dt**2 * dynamics.coupling] * 2
    recipe = StepRecipe(tuple(springs), tuple(kicks), dt, quench=0)
    stepper = BifurcationStepper(SpinGlass.of(spin_glass()), dynamics, recipe)
    # A step of this method is off by about dt times the force, which is about 1.
    right, wrong = (gap(stepper, x, 1, 10) for x in (dynamics, replace(dynamics, coupling=1.2)))
    assert right < 1.5 * dt < wrong


def pushed_edge_by_edge(phases, pairs, weights, fields, angle):
    """Cosm's rule, in real numbers of turns."""

    def side(difference):
        return np.where((difference + 0.5) % 1 < 0.5, -1, 1)

    for (i, j), weight in zip(pairs, weights, strict=True):
        push = angle * weight * side(phases[i] - phases[j])
        phases[i], phases[j] = phases[i] + push, phases[j] - push
    return phases + angle * fields * side(phases)


@pytest.mark.parametrize("sides", [(6, 8), (7, 5), (70, 3), (3, 67)])
@pytest.mark.parametrize("on_a_mesh", [False, True])
def test_both_loops_of_cosm_push_each_edge_once_in_a_sweep(sides, on_a_mesh, monkeypatch):
    monkeypatch.setattr(cosm, "_LEAST_MESH", 0 if on_a_mesh else 10**9)
    weights = generated.lattice(*sides, weights=generated.normal).weights
    fields = np.random.default_rng(0).normal(0, 100, weights.shape[0])
    glass = SpinGlass.of(Ising.from_matrix(weights, fields))
    # So small a push seldom changes which way the next goes, so the order hardly matters.
    stepper = cosm.CosmStepper(glass, Cosm(degrees=1))
    assert stepper.lanes == (1 if on_a_mesh else WIDE_LANES)
    batch = stepper.start(0, 0, 1)
    before = batch.waveforms(0)["theta"] / (2 * np.pi)
    list(batch.advance())
    edges = weights.tocoo()
    once = edges.row < edges.col
    pairs = zip(edges.row[once], edges.col[once], strict=True)
    angle = 1 / 360 / glass.unit
    expected = pushed_edge_by_edge(before.copy(), pairs, edges.data[once], fields, angle)
    errors = np.abs((batch.waveforms(0)["theta"] / (2 * np.pi) - expected + 0.5) % 1 - 0.5) * CIRCLE
    assert np.median(np.abs(expected - before)) * CIRCLE > 50
    assert np.mean(errors < 6) > 0.9


def test_a_chain_longer_than_any_mesh_is_cut():
    chain = diags_array(np.ones(69_999), offsets=1, shape=(70_000, 70_000))
    result = fv.solve(fv.maxcut(chain + chain.T), steps=20, replicas=1)
    assert result.dynamics == "cosm" and result.value > 60_000


@kernel
def read_fields(form, gains, outputs, fields):
    for i in range(len(fields)):
        store(fields, i, couplings.local_field(form, gains, outputs, i))


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize(
    "weights", [generated.ones, generated.signs, generated.normal, lambda r, n: r.integers(1, 4, n)]
)
def test_each_form_of_the_couplings_gives_the_local_fields(weights, is_dense, monkeypatch):
    for module in (couplings, narrow):
        monkeypatch.setattr(module, "is_dense", lambda _: is_dense)
    quadratic = SpinGlass.of(generated.random_graph(45, 12, weights)).quadratic
    form, units = couplings.narrowed(quadratic.couplings, quadratic.loads, 31)
    given = np.random.default_rng(0).integers(-31, 32, (45, WIDE_LANES), dtype=np.int8)
    gain, found = 20_000 / quadratic.loads.max(), np.zeros((45, WIDE_LANES), dtype=np.int16)
    form, outputs = couplings.with_outputs(form, given)
    read_fields(form, couplings.FieldGains.of(gain * units, np.full(45, 7)), outputs, found)
    expected = gain * (quadratic.couplings @ (given / 31)) + 7
    lanes = LANES if is_dense else WIDE_LANES
    assert np.abs(found - expected)[:, :lanes].max() < 3


@pytest.mark.parametrize(
    ("make", "picked"),
    [
        (lambda: generated.lattice(20, 20), "cosm"),
        (lambda: generated.random_graph(300, 20), "bifurcation"),
        (lambda: generated.complete_graph(300), "pbit"),
        (lambda: generated.random_graph(60, 20), "hopfield"),
        (lambda: fv.segmentation(np.eye(20)), "hopfield"),
    ],
)
def test_the_default_goes_by_structure_and_a_stepper_alone_means_hopfield(make, picked):
    result = fv.solve(make(), steps=30, replicas=3)
    again = fv.solve(make(), steps=30, replicas=3, stepper="coarse", dynamics=result.dynamics)
    assert (result.dynamics, again.values) == (picked, result.values)
    assert fv.solve(make(), steps=1, stepper="coarse").dynamics == "hopfield"


def test_a_result_of_the_first_release_replays():
    """These cuts are from release 1. Its set-up used BLAS, so the run is too short to diverge."""
    problem = generated.random_graph(300, 20, generated.signs)
    found = [fv.solve(problem, stepper="coarse", steps=12, replicas=8, seed=k) for k in range(3)]
    assert [result.value for result in found] == [543, 550, 549]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dynamics": "pbits"}, "pbit"),
        ({"dynamics": "cim:pump=1"}, "no option 'pump'; it takes none"),
        ({"dynamics": "pbit:temperature=0"}, "temperature is 0"),
        ({"dynamics": "pbit", "stepper": "circuit"}, "discrete, so it has no deck"),
        ({"dynamics": "cosm", "cycles": 3}, "discrete, so it has no deck"),
        ({"dynamics": "cim", "machine": "crossbar:4"}, "cannot run cim dynamics.*full"),
        ({"dynamics": lambda couplings, fields: 3}, "returned 3; return a Problem"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(fv.InputError, match=message):
        fv.solve(spin_glass(), **options)


@pytest.mark.parametrize("problem", [fv.tsp(np.eye(4, 2)), fv.spin("s", 3).prod()])
def test_only_hopfields_dynamics_serves_what_is_not_quadratic(problem):
    with pytest.raises(fv.InputError, match=r"needs a quadratic problem.*use hopfield"):
        fv.solve(problem, dynamics="cim")
