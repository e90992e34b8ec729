"""The figures that a design's runs give, and the choice among designs."""

import math
from dataclasses import replace

import pytest

import foveate as fv
from foveate.explore.chip_models import RunRecord
from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.grid import expand
from foveate.explore.sweeps.metrics import ScoredRun, design_row, problem_rows
from foveate.explore.sweeps.points import points_of
from foveate.explore.sweeps.selection import choose, nearest_miss
from foveate.explore.sweeps.spec import Goal, Spec
from foveate.solver.success import to_solution

RUN = RunRecord(value=13, seconds=2.0, clocks=1000, words=50)


def test_quality_is_a_share_of_the_best_in_either_sense(examples):
    cut, tour = (Case.of(x, fv.read(examples / x)) for x in ("prism.txt", "cities.tsp"))
    assert cut.quality(95, 100) == tour.quality(105, 100) == pytest.approx(0.95)
    assert tour.quality(-95, -100) == pytest.approx(0.95)
    assert (tour.quality(None, 100), tour.quality(500, 100)) == (0, 0)
    assert (tour.quality(0, 0), tour.quality(1, 0)) == (1, 0)


def test_quality_near_a_best_of_0_goes_by_the_problem_s_scale():
    s = fv.spin("s", 8)
    ring = Case.of("ring", s @ s.roll(1) / 2 + 4)  # 0, 2, 4, 6 or 8 at the rails, and 4 on average
    for best in (0, 1e-6, -1e-6):
        assert ring.quality(1e-3, best) > 0.999
        assert ring.quality(2, best) == pytest.approx(0.5, abs=0.1)


def test_the_runs_needed_reach_the_confidence():
    assert 0.5 ** to_solution(1, 0.5) == pytest.approx(0.01)
    assert [to_solution(1, success) for success in (1, 0.999, 0)] == [1, 1, math.inf]


def test_a_chip_passes_if_half_its_runs_do(written):
    spec = Spec.read(
        written("chips = 4\nseeds = 4\n[goal]\nyield = 0.5\n[energy]\nword_joules = 1")
    )
    (entry,), _ = expand(spec)
    wins = {0: 4, 1: 2, 2: 1, 3: 0}
    outcomes = [
        ScoredRun(x, RUN, None, 1.0 if x.seed < wins[x.chip] else 0.5)
        for x in points_of(spec, entry.candidate)
    ]
    solutions = problem_rows(spec, entry, outcomes)
    row = design_row(spec, entry, outcomes, solutions)
    assert (row["yield"], row["success"], row["quality"]) == (0.5, 7 / 16, 11.5 / 16)
    assert (row["yield_low"], row["yield_high"]) == pytest.approx((0.0676, 0.9324), abs=1e-4)
    needed = math.log(0.01) / math.log(9 / 16)
    watts = 4e-3 + 12e-4 + 4e-4
    assert row["tts_seconds"] == pytest.approx(2 * needed)
    assert row["ets_joules"] == pytest.approx((2 * watts + 1e-7 + 50) * needed)
    assert row["meets_goal"] and row["tts_seconds_high"] > row["tts_seconds"]
    for goal in ({"least_yield": 0.6}, {"seconds": 15.0}, {"joules": 300.0}):
        stricter = replace(spec, goal=replace(spec.goal, **goal))
        assert not design_row(stricter, entry, outcomes, solutions)["meets_goal"]


def test_the_choice_is_the_least_hardware_and_then_the_loosest_parts(written):
    text = """machines = ["crossbar:8", "crossbar:4"]
        problems = ["prism.txt"]
        fabric.weight_bits = [8, 4]
        devices.resistor_mismatch = [0.01, 0.05]
    """
    entries, _ = expand(Spec.read(written(text, start="")))
    rows, order = (
        [{"meets_goal": True, "tts_seconds": 1.0, **x.resources.columns()} for x in entries],
        [],
    )
    while entry := choose(entries, rows, Goal(0.9, 0.9, None, None)):
        rows[entry.number - 1]["meets_goal"] = False
        order.append([entry.settings[x] for x in ("machine", "weight_bits", "resistor_mismatch")])
    assert order == [[f"crossbar:{n}", b, m] for n in (4, 8) for b in (4, 8) for m in (0.05, 0.01)]


def test_the_nearest_miss_of_a_budget_is_the_design_that_overruns_it_least():
    figures = [(1.0, 0.99, 9.0, 1.0), (0.95, 0.98, 2.0, 3.0), (0.5, 0.9, 0.5, 0.5)]
    names = "yield", "quality", "tts_seconds", "ets_joules"
    rows = [dict(zip(names, row, strict=True)) for row in figures]
    assert nearest_miss(rows, Goal(0.9, 0.9, seconds=1.0, joules=None)) is rows[1]
    assert nearest_miss(rows, Goal(0.9, 0.9, seconds=None, joules=0.1)) is rows[0]
