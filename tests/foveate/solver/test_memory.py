import numpy as np
import pytest

import foveate as fv
from foveate_model.problems.membrane import Membrane
from foveate_sim.solvers.steppers import softassign


@pytest.mark.parametrize(
    ("options", "run"),
    [
        ({"machine": "torus:16x16"}, "torus:16x16"),
        ({"machine": "virtual:64"}, "virtual:64"),
        ({"cycles": 3}, "the circuit stepper"),
    ],
)
def test_a_run_too_large_is_refused_before_its_network_is_built(options, run, monkeypatch):
    monkeypatch.setattr("foveate.solver.solving.formulate", pytest.fail)
    image = Membrane(np.broadcast_to(0.5, (3500, 3500)), 1.0, 1.0)
    with pytest.raises(fv.InputError, match=f"12,250,000 .* that {run} can run in 8 GB; .* coarse"):
        fv.solve(image, **options)


def test_a_graph_and_a_written_objective_have_limits_too(cli, tmp_path):
    (tmp_path / "graph.txt").write_text("16000000 1\n1 2 1\n")
    refused = cli("solve", tmp_path / "graph.txt", "--machine", "virtual:8")
    assert refused.exit_code == 2 and "can run in 8 GB" in refused.stderr
    with pytest.raises(fv.InputError, match="40,000,000 variables"):
        fv.solve(fv.spin("a", 20_000_000) + fv.spin("b", 20_000_000))


def test_running_out_of_memory_is_an_input_error_and_a_memory_error():
    def greedy(scene):
        yield np.ones(2**55)

    with pytest.raises(fv.InputError, match=r"out of memory .*; use a smaller") as caught:
        fv.solve(fv.spin("s", 2).sum(), machine="crossbar:1", attention=greedy)
    assert isinstance(caught.value, MemoryError)


def test_a_command_that_runs_out_of_memory_exits_with_2(cli, examples, monkeypatch):
    monkeypatch.setattr("foveate.reading.load", lambda *_, **options: np.ones(2**55))
    for command in ("solve", "spice"):
        result = cli(command, examples / "prism.txt")
        assert result.exit_code == 2 and "out of memory" in result.stderr


def test_a_large_square_taken_in_parts_gives_the_same_answer(monkeypatch):
    problem = fv.qap(*np.random.default_rng(0).random((2, 9, 9)))
    whole = fv.solve(problem, steps=60, replicas=8)
    monkeypatch.setattr(softassign, "_LONGEST_STEP", 0)
    monkeypatch.setattr(softassign, "_LARGEST_MEASURED_AT_ONCE", 0)
    monkeypatch.setattr("foveate_sim.solvers.steppers.base.SLICE_WORK", 0)
    parts = fv.solve(problem, steps=60, replicas=8)
    assert whole.feasible and np.array_equal(whole._end.states["V"], parts._end.states["V"])
