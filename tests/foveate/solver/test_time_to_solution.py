"""Every replica's answer, the chance of a target, and the best replica's waveforms."""

import math

import numpy as np
import pandas as pd
import pytest

import foveate as fv
from benchmarks import generated
from foveate_sim.solvers.steppers import base

GRAPH = generated.random_graph(80, 8)


def test_the_time_to_solution_follows_from_the_share_that_succeed():
    values = fv.solve(GRAPH, steps=10, replicas=100).values
    target = sorted(values)[80]
    result = fv.solve(GRAPH, steps=10, replicas=100, target=target)
    share = sum(value >= target for value in values) / 100
    runs = math.log(0.01) / math.log(1 - share)
    assert 0 < result.success_low < result.success == share < result.success_high < 1
    assert (result.tts_steps, result.tts_taus) == (pytest.approx(10 * runs), None)
    assert result.tts_seconds == pytest.approx(result.seconds / 100 * runs)


def test_a_target_that_none_reach_has_an_interval_and_no_time(cli, examples):
    options = "--target", 99, "--replicas", 30, "--json"
    record = cli("solve", examples / "prism.txt", *options).record
    assert [record[key] for key in ("success", "success_low", "tts_seconds")] == [0, 0, None]
    assert record["success_high"] == pytest.approx(1 - 0.025 ** (1 / 30))


def test_a_circuit_gives_its_time_in_tau_and_a_least_value_is_reached_from_above(examples):
    problem = fv.read(examples / "knapsack.qubo")
    result = fv.solve(problem, stepper="circuit", cycles=7, replicas=3, target=1e9)
    assert (result.success, result.tts_taus) == (1, 7 * 2)


def test_an_infeasible_replica_has_no_value_and_misses_any_target(examples):
    problem = fv.read(examples / "cities.tsp")
    result = fv.solve(problem, steps=4, replicas=64, target=1e9)
    valid = [value is not None for value in result.values]
    assert 0 < result.success == np.mean(valid) < 1
    assert [solution is not None for solution in result.solutions] == valid


@pytest.mark.parametrize("options", [["--machine", "crossbar:4"], ["--stepper", "reference"], []])
def test_the_command_gives_each_replicas_solution(cli, examples, options):
    file = examples / "cubic16.txt"
    record = cli("solve", file, "--replicas", 3, "--solutions", "--json", *options).record
    assert record["values"] == [fv.read(file).instance.score(x) for x in record["solutions"]]
    assert (len(record["values"]), max(record["values"])) == (3, record["value"])


def test_solutions_that_take_too_much_room_are_refused_and_the_values_kept(monkeypatch):
    monkeypatch.setattr(base, "MOST_SOLUTION_BYTES", 3000)
    result = fv.solve(GRAPH, steps=5, replicas=40)
    assert len(result.values) == 40
    with pytest.raises(fv.InputError, match="only the best was kept"):
        _ = result.solutions


def test_a_trace_opens_in_numpy_and_pandas_and_is_drawn(cli, examples, tmp_path):
    options = "--dynamics", "cim", "--stepper", "circuit", "--trace", "--json", "-o", tmp_path
    record = cli("solve", examples / "cubic16.txt", *options, "--target", 20).record
    with np.load(tmp_path / "trace.npz") as trace:
        amplitudes = pd.DataFrame(trace["x"], index=trace["time"])
        assert (trace["pump"][0], trace["pump"][-1]) == (-0.2, pytest.approx(1.1))
        assert (trace["value"][-1], trace["format_version"]) == (record["value"], 1)
    assert amplitudes.index[-1] == pytest.approx(60) and amplitudes.index.is_monotonic_increasing
    assert (amplitudes.iloc[-1] > 0).astype(int).tolist() == record["solution"]
    page = fv.report(tmp_path) and (tmp_path / "report.html").read_text()
    assert "Waveforms" in page and "Time to solution" in page


@pytest.mark.parametrize(
    "options",
    [
        *({"dynamics": name, "steps": 30} for name in ("hopfield", "bifurcation", "cosm", "pbit")),
        {"stepper": "reference", "cycles": 2},
        {"machine": "crossbar:8", "visits": 30},
    ],
    ids=str,
)
def test_a_trace_is_of_the_best_replica(options):
    result = fv.solve(GRAPH, replicas=11 if "steps" in options else 2, trace=True, **options)
    assert result.trace["value"][-1] == result.value > result.trace["value"][0]


def test_a_paged_run_resumes_from_the_answer_of_another_dynamics_circuit(tmp_path):
    first = fv.solve(GRAPH, dynamics="cim", stepper="circuit", folder=tmp_path)
    for init in (first, tmp_path):
        assert fv.solve(GRAPH, machine="crossbar:4", visits=1, init=init).value >= first.value
