"""Real ngspice against the model: circuits that agree, and planted faults that are found."""

import re
import shutil
from itertools import product
from statistics import median

import numpy as np
import pytest

import foveate as fv
from benchmarks.clocked_attention import COMPARISONS, clear_cases
from benchmarks.oracles import graph_cut
from foveate.verify.circuits.run import CircuitRun
from foveate_model import storage
from foveate_model.network.observers import Energy
from foveate_spice.simulator.raw import read_raw
from tests.hdl.rtl_kwta import rtl_winners
from tests.random_objectives import random_clocked_network, random_problem

TOLERANCES = {"ideal": 1e-4, "opamp": 1e-2}
undrawn = pytest.mark.usefixtures("undrawn")
both_cells = pytest.mark.parametrize("cells", TOLERANCES)


def cases(*axes, quick):
    """Every combination of the axes' values. All but the `quick` ones are slow."""
    return [
        pytest.param(*case, marks=() if case in quick else pytest.mark.slow)
        for case in product(*axes)
    ]


random_seeds = pytest.mark.parametrize(
    ("cells", "seed"), cases(TOLERANCES, range(20), quick=[("ideal", 0), ("opamp", 1)])
)


def agreeing_run(problem, folder, cells, **options):
    result = fv.spice.run(problem, folder, cells=cells, **options)
    assert 0 < result.max_error <= result.tolerance == TOLERANCES[cells]
    assert result.agrees
    return result


def measurements(folder):
    circuit = CircuitRun.from_stored(storage.load(folder))
    intervals = list(circuit.problem.network.intervals(circuit.problem.schedule))
    return list(circuit.probes.measure(read_raw(folder / "circuit.raw"), intervals))


@random_seeds
@undrawn
def test_random_clocked_networks(tmp_path, cells, seed):
    assert agreeing_run(random_clocked_network(seed), tmp_path, cells, seed=seed).warnings == ()


@random_seeds
def test_random_objectives_with_every_operation(tmp_path, cells, seed):
    assert agreeing_run(random_problem(seed), tmp_path, cells, seed=seed).warnings == ()


# Each example, and the cells of its quick run.
CONSTRUCTIONS = {
    "line_minimization.py:problem": "ideal",
    "line_minimization.py:ready_made": None,
    "block_descent.py:problem": "opamp",
    "block_descent.py:self_timed": None,
    "projection.py:problem": "opamp",
    "membrane.py:problem": None,
    "three_phase_attention.py:problem": "opamp",
    "clocked_attention.py:queue": None,
    "clocked_attention.py:variable_queue": None,
    "clocked_attention.py:block": None,
    "clocked_attention.py:synergy": None,
    "clocked_attention.py:orthogonal": None,
    "rate_attention.py:rates": "ideal",
    "rate_attention.py:windows": "opamp",
    "rolling_windows.py:problem": None,
    "tsp.py:problem": None,
}


@pytest.mark.parametrize(
    ("example", "cells"), cases(CONSTRUCTIONS, TOLERANCES, quick=CONSTRUCTIONS.items())
)
@undrawn
def test_constructions(examples, tmp_path, cells, example):
    problem = fv.read(examples / example)
    result, model = agreeing_run(problem, tmp_path, cells), fv.solve(problem, stepper="reference")
    assert result.value == pytest.approx(model.value, rel=0.02, abs=1e-6)
    assert (result.cycles, result.warnings) == (model.cycles, ())


@pytest.mark.parametrize(
    ("name", "cells"), cases(COMPARISONS, ["opamp"], quick=[("queue", "opamp")])
)
@undrawn
def test_a_mechanisms_circuit_relaxes_the_focus_of_its_algorithm(tmp_path, name, cells):
    case = next(clear_cases(name, COMPARISONS[name].clear_lead))
    assert agreeing_run(case.problem, tmp_path, cells).warnings == ()
    moves = case.problem.network.by_name(np.ptp(measurements(tmp_path)[-1].states, axis=0))["s"]
    assert np.flatnonzero(moves > 1e-3).tolist() == case.focus


def test_a_small_membrane_breaks_at_its_edge(tmp_path):
    problem = fv.membrane(np.tile([0.2, 0.2, 0.8], (2, 1)), smoothness=2, line_cost=0.08)
    result = agreeing_run(problem, tmp_path, "opamp", cycles=4)
    assert result.solution["lines_x"].tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("n", "seed", "constraints", "cells"),
    [
        (5, 1, "multipliers", "opamp"),
        *cases([10], [0], ["multipliers", "penalty"], TOLERANCES, quick=[]),
    ],
)
@undrawn
def test_the_voltages_decode_to_a_tour(tmp_path, n, seed, constraints, cells):
    problem = fv.tsp(np.random.default_rng(seed).random((n, 2)), constraints=constraints)
    result = agreeing_run(problem, tmp_path, cells, cycles=36)
    assert sorted(result.solution) == list(range(1, n + 1))
    volts = read_raw(tmp_path / "circuit.raw").volts(
        f"v_{city - 1}_{day}_v" for day, city in enumerate(result.solution)
    )
    # Penalties alone leave the outputs short of their limits.
    assert volts[-1].min() > (0.9 if constraints == "multipliers" else 0.5)


@pytest.mark.parametrize("form", ["multiplier", "barrier", "effective-barrier"])
@undrawn
def test_the_other_k_winner_forms(tmp_path, form):
    s = fv.spin("s", 4, gain=1.5)
    cycle = fv.three_phase_attention(np.array([0.3, 0.9, -0.5, -0.7]) @ s, s, 2, form=form)
    result = agreeing_run(fv.Problem(cycle, fv.Schedule(1)), tmp_path, "opamp")
    assert (result.solution["χ"] > 0.5).tolist() == [False, True, False, True]


@both_cells
@undrawn
def test_a_clamped_neuron_keeps_its_value_for_100_tau(tmp_path, cells):
    s = fv.spin("s", 2, initial=[0.7, 0])
    cycle = fv.blocks(3 * s[0] * s[1] + s[0], [s.when([0, 1]), s.when([1, 0])], duration=100)
    agreeing_run(fv.Problem(cycle, fv.Schedule(1)), tmp_path, cells)
    clamped, released = measurements(tmp_path)
    assert np.ptp(clamped.states[:, 0]) < 1e-3
    assert np.ptp(clamped.outputs[:, 0]) < 1e-3
    assert np.ptp(released.outputs[:, 0]) > 0.1


@undrawn
def test_ngspice_steps_on_every_corner_of_every_clock(examples, tmp_path):
    agreeing_run(fv.read(examples / "prism.txt"), tmp_path, "opamp", cycles=150)
    circuit, times = (
        CircuitRun.from_stored(storage.load(tmp_path)),
        read_raw(tmp_path / "circuit.raw").times,
    )
    intervals = list(circuit.problem.network.intervals(circuit.problem.schedule))
    for stage in circuit.problem.network.stages:
        corners = np.array(circuit.probes.clocking.clock(intervals, stage))[1:, 0]
        np.testing.assert_allclose(
            times[np.searchsorted(times, corners - 1e-14)], corners, rtol=1e-11
        )


@both_cells
@undrawn
def test_the_circuits_energy_falls_in_each_quiet_phase(tmp_path, cells):
    agreeing_run(random_clocked_network(0, noise=0), tmp_path, cells)
    network = CircuitRun.from_stored(storage.load(tmp_path)).problem.network
    for measured in measurements(tmp_path):
        energy = Energy(network, network.stages[measured.interval.stage.number - 1].phase.objective)
        values = np.array(
            [energy(u, measured.interval.gain, measured.states[0]) for u in measured.states]
        )
        assert (values - np.minimum.accumulate(values)).max() < 1e-6
        assert values[-1] < values[0]


@both_cells
@pytest.mark.parametrize("size", [1e-3, 1e4])
@undrawn
def test_signals_are_scaled_to_fit_the_rails(tmp_path, cells, size):
    x, e = fv.linear("x", 2), fv.exponential("e")
    objective = (
        ((x - [size, -2 * size]) ** 2).sum() / 2 - 4 * e + e * (x[0] * x[1]).held / size**2 / 4
    )
    result = agreeing_run(fv.Problem(objective, fv.Schedule(2)), tmp_path, cells)
    np.testing.assert_allclose(result.solution["x"], [size, -2 * size], rtol=1e-3)
    assert result.solution["e"] == pytest.approx(np.exp(4.5), rel=1e-2)
    waveforms = read_raw(tmp_path / "circuit.raw")
    peaks = np.abs(waveforms.volts(["x_1_u", "e_u", "e_v"])).max(axis=0)
    assert ((peaks > 0.5) & (peaks < 2.5)).all()


def test_a_state_beyond_its_stated_limit_is_refused_by_name(tmp_path):
    x = fv.linear("x", 2, limit=3)
    with pytest.raises(
        fv.InputError, match=r"phase 1 \(pull\) of cycle 1: the state of x\[1\] reaches 4"
    ):
        fv.spice.run(fv.phase(((x - [1, 4]) ** 2).sum(), "pull"), tmp_path)


def test_op_amps_that_cannot_keep_up_disagree(examples, tmp_path):
    result = fv.spice.run(
        fv.read(examples / "three_phase_attention.py:problem"), tmp_path, cycles=1, tau=1e-6
    )
    assert result.tau == 1e-6
    assert not result.agrees


@pytest.fixture(scope="module")
def healthy(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("healthy")
    assert fv.spice.run(fv.read(examples / "prism.txt"), folder, cycles=12).agrees
    return folder


def edited(healthy, tmp_path, pattern, replacement):
    folder = shutil.copytree(healthy, tmp_path / "edited")
    deck, changes = re.subn(pattern, replacement, (folder / "circuit.cir").read_text(), flags=re.M)
    assert changes
    (folder / "circuit.cir").write_text(deck)
    return folder


def doubled(match):
    return f"{match[1]} {2 * float(match[2])}"


FAULTS = {
    "weights doubled": (r"^(Rs_7_phase2_weight\S+ \S+ \S+) (\S+)$", doubled, "s[7]", 2),
    "other weights doubled": (r"^(Rs_0_phase1_weight\S+ \S+ \S+) (\S+)$", doubled, "s[0]", 1),
    "clamp always passes": (r"^(Xs_4_phase1_clamp \S+ \S+) clock1", r"\1 one", "s[4]", 2),
    "series switch shorted": (
        r"^Xs_3_phase2_clamp",
        r"Rstuck s_3_phase2 s_3_in 1\n\g<0>",
        "s[3]",
        1,
    ),
    "shunt switch shorted": (r"^Xs_3_phase2_clamp", r"Rstuck s_3_phase2 0 1\n\g<0>", "s[3]", 2),
    "gain stage too steep": (r"^(Xs_5_neuron .*kin)=\S+", r"\1=9", "s[5]", 2),
}


@pytest.mark.parametrize("fault", FAULTS)
@undrawn
def test_a_planted_fault_is_named(cli, healthy, tmp_path, fault):
    pattern, replacement, neuron, phase = FAULTS[fault]
    folder = edited(healthy, tmp_path, pattern, replacement)
    result = cli("check", folder, "--json")
    assert (result.exit_code, result.record["agrees"]) == (1, False)
    assert result.record["max_error"] > result.record["tolerance"]
    assert (result.record["disagreement"]["neuron"], result.record["disagreement"]["phase"]) == (
        neuron,
        phase,
    )
    assert (folder / "check.json").read_text() == result.stdout
    assert (folder / "result.json").read_text() == (healthy / "result.json").read_text()


@undrawn
def test_a_harmless_edit_agrees(cli, healthy, tmp_path):
    result = cli("check", edited(healthy, tmp_path, r"ron=1 ", "ron=2 "))
    assert result.exit_code == 0
    assert "agrees with the model" in result.stdout


def test_a_voltage_on_the_rails_is_named(cli, healthy, tmp_path):
    result = cli(
        "check", edited(healthy, tmp_path, r"^Xs_2_phase1_clamp", r"Rbad one s_2_phase1 500\n\g<0>")
    )
    assert "DISAGREES, first at neuron s[2] in phase 1 (even) of cycle 1" in result.stdout
    assert "warning: phase 1 (even) of cycle 1: s[2] reaches a rail" in result.stdout


@undrawn
def test_saturation_does_not_hide_a_fault(tmp_path):
    s = fv.spin("s", gain=10, initial=1)
    folder = tmp_path / "good"
    fv.spice.run(fv.Problem(-2 * s, fv.Schedule(1)), folder)
    result = fv.spice.check(edited(folder, tmp_path, r"^(Rs_phase1_bias \S+ \S+) (\S+)$", doubled))
    assert result.solution["s"] == pytest.approx(1, abs=1e-6)
    assert not result.agrees


def analog_kwta(scores, k, **options):
    """A linear neuron's score is minus its squared slope."""
    x = fv.linear("x", len(scores))
    return fv.Problem(
        fv.three_phase_attention(np.sqrt(scores) @ x, x, k, duration=0.1, **options), fv.Schedule(1)
    )


@pytest.mark.parametrize(
    ("n", "k"),
    [
        (8, 3),
        *(pytest.param(*x, marks=pytest.mark.slow) for x in [(5, 1), (16, 4), (6, 5), (32, 8)]),
    ],
)
@undrawn
def test_the_analog_kwta_picks_the_rtls_winners(tmp_path, n, k):
    """Scores lie in 0…1, and the last winner leads the first loser by just the stated margin."""
    random, margin, rounds = np.random.default_rng(n), 655, []
    for threshold in (3_000, 30_000, 64_000):
        losers = [threshold, *random.integers(0, threshold, n - k - 1)]
        winners = [threshold + margin, *random.integers(threshold + margin, 2**16, k - 1)]
        rounds.append(random.permutation(losers + winners))
    for scores, expected in zip(rounds, rtl_winners(rounds, k=k, folder=tmp_path), strict=True):
        result = agreeing_run(analog_kwta(scores / 2**16, k), tmp_path, "opamp")
        assert np.flatnonzero(result.solution["χ"] > 0.5).tolist() == sorted(expected)
        assert np.abs(result.solution["χ"] - 0.5).min() > 0.49
        assert result.warnings == ()


@undrawn
def test_too_short_a_contest_is_reported(tmp_path):
    problem = analog_kwta(np.array([0.5, 0.52, 0.1, 0.51, 0.2, 0.49]), 2, choose_duration=0.1)
    for result in (fv.solve(problem), agreeing_run(problem, tmp_path, "opamp")):
        (warning,) = result.warnings
        assert warning.startswith("phase 2 (restore) of cycle 1 ended with 0 winners, not 2")


@pytest.mark.slow
def test_g05_60(data, tmp_path):
    problem = fv.read(data / "maxcut/g05_60.0")
    results = [agreeing_run(problem, tmp_path, "opamp", seed=seed) for seed in range(10)]
    assert median(result.value for result in results) >= 534
    assert max(result.max_error for result in results) <= 2e-3
    agreeing_run(problem, tmp_path, "ideal")


@pytest.mark.slow
@both_cells
def test_coins(data, tmp_path, cells):
    problem = fv.read(data / "images/coins-48x32.png", means=(0.25, 0.65), smoothness=0.05)
    result = agreeing_run(problem, tmp_path, cells)
    assert result.max_error <= 2e-3
    assert result.value <= 1.05 * problem.instance.score(graph_cut(problem.instance))


@undrawn
def test_the_sum_of_two_descents_is_one_circuit_that_does_both(tmp_path):
    def descent(name, field):
        s = fv.spin(name, 4, gain=2, jitter=0)
        return fv.blocks(s @ s.roll(1) / 2 + field * s[0], duration=1)

    parts, schedule = {"a": descent("a", 0.3), "b": descent("b", -0.7)}, fv.Schedule(2)
    result = agreeing_run(fv.Problem(sum(parts.values()), schedule), tmp_path, "opamp")
    alone = {name: fv.solve(fv.Problem(part, schedule)) for name, part in parts.items()}
    assert result.value == pytest.approx(sum(x.value for x in alone.values()), rel=1e-2)
    for name in parts:
        assert result.solution[name] == pytest.approx(alone[name].solution[name], abs=1e-2)
