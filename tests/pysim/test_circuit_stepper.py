from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate_model.network.noise import Noise
from foveate_model.structure import wiring_of
from foveate_sim.reference import Reference
from foveate_sim.solvers.steppers.circuit import CircuitStepper

SEED, FIRST, LANE = 3, 8, 5
DATA = np.random.default_rng(0).random((3, 6, 6))
SCHEDULE = fv.Schedule(cycles=3, gain=(1, 3), noise=(0.3, 0.1), noise_hold=0.5)


def every_kind():
    s, x = fv.spin("s", 3, tau=0.5, gain=2), fv.binary("x", 3, noisy=False, initial=0.3)
    e, y = fv.exponential("e", 3), fv.linear("y", 3, initial=0.5)
    first = s @ (DATA[0, :3, :3] @ s.held) + x.when([1, 0, 1]) @ y.held + (e**2).sum() / 2
    second = (y**2 * (1 + x)).sum() + fv.multiplier("λ") * (y.sum() - 1) + y @ s.held
    return fv.clocked(first, second, duration=1)


def shaped():
    x = fv.linear("x", 3, initial=[0.3, -1, 2], tau=[0.5, 1, 2])
    y = fv.spin("y", 3)
    energy = np.cos(x) @ np.sin(x.roll(1)) + y.prod() + np.exp(-x @ x)
    energy += (np.maximum(x - 1, 0) ** 2).sum()
    return fv.clocked(energy + fv.force(y, np.tanh(x)), duration=1)


OBJECTIVES = {
    "spins": lambda: fv.qubo(DATA[0] - 0.5).objective,
    "tour": lambda: fv.tsp(DATA[0, :5, :2]).objective,
    "assignment": lambda: fv.qap(*DATA[:2, :4, :4]).objective,
    "membrane": lambda: fv.membrane(DATA[0, :3, :4], smoothness=1, line_cost=0.1).objective,
    "every kind": every_kind,
    "shaped": shaped,
}


def stepped(problem, steps=None):
    stepper = CircuitStepper(problem, wiring_of(problem), steps)
    batch = stepper.start(SEED, FIRST, problem.schedule.cycles)
    fractions = list(batch.advance())
    assert fractions[-1] == pytest.approx(1)
    return batch.state(LANE)


def integrated(problem, replica=FIRST + LANE):
    *_, last = Reference(problem, Noise(SEED, replica), tolerance=1e-9).run()
    return last.states[-1]


@pytest.mark.parametrize("name", OBJECTIVES)
def test_it_follows_the_reference_with_the_same_noise(name):
    problem = fv.Problem(OBJECTIVES[name](), SCHEDULE)
    u = stepped(problem)
    assert np.abs(u - integrated(problem)).max() < 3e-3
    assert np.abs(u - integrated(problem, replica=0)).max() > 3e-2


@pytest.mark.parametrize("name", ["spins", "tour", "every kind"])
def test_it_converges_at_third_order(name):
    problem = fv.Problem(OBJECTIVES[name](), SCHEDULE)
    duration = SCHEDULE.cycles * sum(stage.phase.duration for stage in problem.network.cycle)
    exact = integrated(problem)
    errors = [np.abs(stepped(problem, round(k * duration)) - exact).max() for k in (12, 24)]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize(("steps", "remedy"), [(None, "lower its weights"), (30, "more steps")])
def test_a_runaway_is_named(steps, remedy):
    y = fv.linear("y", 2, initial=[0, 1])
    problem = fv.Problem(-(y**4).sum(), replace(SCHEDULE, noise=0))
    with pytest.raises(fv.InputError, match=rf"y\[1\] grows without bound.*{remedy}"):
        stepped(problem, steps)
