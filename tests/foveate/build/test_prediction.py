"""The bit-exact model's own runs. The co-simulations' tests hold them to the Verilog."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.random_machines import lattice
from foveate.build.design import Design
from foveate.build.jobs import plan_job
from foveate.build.prediction import ModelRun, predict
from foveate_hdl.fabric.scorer import Scorer
from foveate_sim.paging.arrays import ArrayModel
from foveate_sim.paging.loop import visit

PROBLEM = lattice(5, 4)


class Diary(ArrayModel):
    """Its cells never move, and it notes what it is asked to do."""

    def __init__(self, job):
        self.shape, self.events = job.mapping.shape, []

    def load(self, cells, u):
        self.events.append(("load", 0))

    def connect(self, links, cells, neurons, turns):
        pass

    def hold(self, taus):
        self.events.append(("hold", np.max(taus)))

    def run(self, dwell):
        self.events.append(("run", dwell.duration))
        return 7

    def sample(self, cells):
        return np.ones((2, len(cells)))


def job_on(array, dwell=2, **options):
    design = Design("torus:2x2", problem=PROBLEM, array=array, **options)
    return plan_job(design, PROBLEM, attention="cyclic", visits=6, cycles=2, dwell=dwell)


def test_an_analog_array_holds_for_all_the_time_that_it_does_not_run():
    """The window never moves, so only the first visit has newcomers."""
    problem = lattice(2, 2)
    design = Design("torus:2x2", problem=problem, array="analog", tau_clocks=10)
    job = plan_job(design, problem, attention="cyclic", visits=6, cycles=2, dwell=1.26)
    result = predict(job, diary := Diary(job))
    assert [name for name, _ in diary.events] == ["hold", "load", "hold", "run"] * 6
    assert diary.events[-1] == ("run", 1.3), "the machine counts the dwell in whole clocks"
    assert (result.cost["updates"], set(result.solution)) == (6 * 4, {1})

    longer = predict(replace(job, visits=7), diary := Diary(job))
    last_visit = 10 * sum(taus for _, taus in diary.events[-4:])
    assert last_visit == pytest.approx(longer.clocks - result.clocks)


def test_the_cycle_model_only_watches():
    job = job_on("analog")
    run = ModelRun(job, diary := Diary(job))
    list(visit(run.fabric, run.mechanism, job.schedule, job.visits, job.counted_dwell, run.timing))
    assert [name for name, _ in diary.events] == ["load", "run"] * 6
    assert run.timing.clocks == predict(job).clocks


def test_the_cycle_model_reads_the_latency_that_a_component_states(monkeypatch):
    job = replace(job_on("digital"), attention="blocks", mechanism="blocks")
    usual, stated = predict(job), Scorer.latency(job.build)
    monkeypatch.setattr(Scorer, "latency", lambda build: stated + 10)
    assert predict(job).clocks - usual.clocks == 10 * usual.cost["visits"]


def test_a_digital_array_counts_its_steps_and_never_holds():
    job = job_on("digital")
    result = predict(job, diary := Diary(job))
    assert [name for name, _ in diary.events] == ["load", "run"] * 6
    assert result.cost["updates"] == 6 * 4 * 7


@pytest.mark.parametrize(
    ("slower", "clocks_a_visit"),
    [({"tau_clocks": 65}, 2), ({"adc_clocks": 5}, 4)],
)
def test_each_delay_is_paid_as_often_as_it_comes(slower, clocks_a_visit):
    usual, slow = (predict(job_on("analog", **x)).clocks for x in ({}, slower))
    assert slow - usual == 6 * clocks_a_visit
