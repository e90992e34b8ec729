"""The monitor in a sequencer's Verilog, against its model and against the exact scorer."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import foveate as fv
from foveate_model.machines.sequencing.monitor_words import MonitorWords
from tests.hdl.icarus import BenchError
from tests.hdl.test_sequencer import emitted, run

CLAUSES = [[1, -2], [2, 3, -4], [-1, 4], [3]]


def program(scale=1.0):
    x = fv.binary("x", 5)
    rules = [scale * (x @ [3, -2, 5, 1, 4]) <= scale * 6, x[:3].sum() == 2, x[0] * x[3] + x[4] >= 1]
    return fv.Problem(scale * (x @ [2, -7, 3, 1, -1] - 4 * x[0] * x[1]), constraints=rules)


@pytest.mark.parametrize("scale", [1, 0.1, np.pi])
def test_the_words_rank_every_state_as_the_scorer_does(scale):
    problem = program(scale)
    words, states = MonitorWords(problem.instance.system), list(product([0, 1], repeat=5))
    costs = [words.cost_if_feasible(sum(x << k for k, x in enumerate(bits))) for bits in states]
    values = [problem.corner_answer(np.array(bits, bool)).value for bits in states]
    assert [x is None for x in costs] == [x is None for x in values]
    pairs = np.array([x for x in zip(costs, values, strict=True) if x[0] is not None])
    assert len(pairs) >= 3 and np.corrcoef(pairs.T)[0, 1] == pytest.approx(1, abs=1e-12)


def shortened(problem):
    return replace(problem, schedule=replace(problem.schedule, cycles=20))


@pytest.mark.parametrize(
    ("problem", "dead"), [(fv.sat(CLAUSES), 1), (fv.sat(CLAUSES), 2), (program(), 2)]
)
def test_every_clock_matches_the_model(problem, dead, tmp_path):
    run(shortened(problem), tmp_path, dead_clocks=dead)


def test_a_monitor_that_latches_any_feasible_state_is_noticed(tmp_path):
    problem = shortened(program())
    faulty = emitted(problem).edited(r"(<) (\$signed\()?least_cost", r"!= \2least_cost")
    with pytest.raises(BenchError, match="answer is"):
        run(problem, tmp_path, faulty)


@pytest.mark.slow
@pytest.mark.parametrize("dead", [1, 2])
def test_in_the_closed_loop_the_monitor_ends_the_run_as_predicted(dead, tmp_path, undrawn):
    options = {"cycles": 20, "dead_clocks": dead}
    result = fv.hdl.cosimulate(fv.sat(CLAUSES), "full", tmp_path, **options)
    assert (result.mismatches, result.agrees, result.value) == (0, True, 0)
    assert result.clocks == fv.solve(fv.sat(CLAUSES), **options).clocks < 6 * 66


@pytest.mark.parametrize("machine", ["torus:2x2", "crossbar:4"])
def test_a_paged_machine_says_that_it_cannot_serve(machine, tmp_path):
    with pytest.raises(fv.InputError, match=r"no multiplier neurons and no monitor.*use full"):
        fv.hdl.write_verilog(machine, tmp_path, problem=fv.sat(CLAUSES))
