"""The reference integrator against closed forms, and the meanings that all back ends share."""

from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate_model.network.noise import Noise
from foveate_model.network.observers import Energy
from foveate_sim.reference import Reference
from tests.random_objectives import random_clocked_network


def final(objective, **schedule):
    problem = fv.Problem(objective, fv.Schedule(**{"cycles": 1} | schedule))
    *_, last = Reference(problem, Noise(0)).run()
    return problem.network.by_name(last.states[-1])


def test_a_leaky_neuron_relaxes_with_its_own_tau():
    s = fv.spin("s", tau=4, jitter=0)
    assert final(fv.phase(-3 * s, duration=2))["s"] == pytest.approx(3 * (1 - np.exp(-0.5)))


def test_a_multiplier_ascends():
    x, lagrange = fv.linear("x", initial=1), fv.multiplier("λ")
    state = final(fv.phase(lagrange * x, duration=2))
    assert (state["x"], state["λ"]) == pytest.approx((np.cos(2), np.sin(2)), abs=1e-6)


def test_a_held_value_is_sampled_at_each_phase_and_a_sensed_one_is_live():
    x = fv.linear("x", initial=1)
    assert final(fv.clocked(x * x.held, duration=0.5, repeat=3))["x"] == pytest.approx(0.125)
    assert final(fv.phase(x * x.sensed, duration=1.5))["x"] == pytest.approx(np.exp(-1.5))


def test_a_gate_is_latched_and_a_rate_is_not():
    x = fv.linear("x", 2, initial=[1, 0.4])
    np.testing.assert_allclose(final(fv.phase(x.when(x).sum(), duration=2))["x"], [-1, 0.4])
    state = final(fv.phase(x.at_rate(x).sum(), duration=2))
    np.testing.assert_allclose(state["x"], np.exp(-2) * np.array([1, 0.4]), rtol=1e-6)


def test_noise_is_held_for_its_stated_time_across_phases():
    x, quiet = fv.linear("x"), fv.linear("quiet", noisy=False)
    state = final(fv.phase(0 * x + 0 * quiet, duration=0.5), cycles=3, noise=2, noise_hold=0.6)
    samples = [Noise(0).sample(1, slot)[0] for slot in range(3)]
    assert state["x"] == pytest.approx(2 * np.dot([0.6, 0.6, 0.3], samples))
    assert state["quiet"] == 0


@pytest.mark.parametrize("seed", range(6))
def test_energy_never_rises_in_a_quiet_phase(seed):
    problem = random_clocked_network(seed, noise=0)
    for stretch in Reference(problem, Noise(seed), tolerance=1e-9).run(samples=20):
        energy = Energy(problem.network, stretch.interval.stage.phase.objective)
        values = [energy(u, stretch.interval.gain, stretch.states[0]) for u in stretch.states]
        assert np.diff(values).max() < 1e-9
        assert values[-1] < values[0]


def test_the_run_stops_once_a_cycle_gains_less_than_it_costs():
    x = fv.linear("x", initial=1)
    # Each cycle quarters the energy ½, and so gains 0.375, 0.094, 0.023, …
    problem = fv.Problem(fv.phase(x**2 / 2, duration=np.log(2)), fv.Schedule(50))
    for cost, cycles in [(0.4, 1), (0.1, 2), (0.09, 3)]:
        assert fv.solve(replace(problem, cycle_cost=cost)).cycles == cycles


x = fv.linear("x", 2, initial=[0, 1])


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (-(x**2).sum(), r"phase 1 \(fall\) of cycle 2: x\[1\] grows without bound"),
        (np.log(x).sum(), r"phase 1 \(fall\) of cycle 1: the force on x\[0\] is not finite"),
        (abs(x[1] - 0.99), r"phase 1 \(fall\) of cycle 1: x\[1\] changes too fast"),
    ],
)
def test_a_network_that_cannot_be_followed_is_named(objective, message):
    with pytest.raises(fv.InputError, match=message):
        fv.solve(fv.phase(objective, "fall"), stepper="reference")
