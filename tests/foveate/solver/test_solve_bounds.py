"""Each number is refused, or its run can be stopped; and a run that falls short says so."""

import math
from contextlib import nullcontext
from itertools import count

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate.sampler import Sampler

RING = fv.maxcut(nx.cycle_graph(6))
LATTICE = fv.maxcut(nx.grid_2d_graph(12, 12))
S = fv.spin("s", 4)
ENERGY = S @ S.roll(1)
PAGED = ["crossbar:16", "torus:4x4", "virtual:16"]


def tune(**options):
    return fv.tune(RING, **{"machines": ["crossbar:2"], "dwells": [1], "prices": {}} | options)


def attend(text, machine="crossbar:4"):
    return lambda x: fv.solve(RING, machine=machine, attention=f"{text}={x}")


POSITIVE = {
    **{
        name: lambda x, name=name: fv.solve(RING, **{name: x})
        for name in ("time", "steps", "cycles", "replicas", "threads")
    },
    "dwell": lambda x: fv.solve(RING, machine="crossbar:2", dwell=x),
    "visits": lambda x: fv.solve(RING, machine="crossbar:2", visits=x),
    "k": attend("blocks:k"),
    "dt": attend("synergy:dt"),
    "jump": attend("rolling:jump", "torus:2x2"),
    "dwells": lambda x: tune(dwells=[x]),
    "starts": lambda x: tune(starts=x),
    "num_reads": lambda x: Sampler().sample_ising({0: 1}, {}, num_reads=x),
    "num_sweeps": lambda x: Sampler().sample_ising({0: 1}, {}, num_sweeps=x),
    "gain": lambda x: fv.Schedule(gain=(1, x)),
    "noise_hold": lambda x: fv.Schedule(noise_hold=x),
    "duration": lambda x: fv.phase(ENERGY, duration=x),
    "repeat": lambda x: fv.solve(fv.clocked(ENERGY, repeat=x)),
    "own gain": lambda x: fv.spin("s", gain=x),
    "tau": lambda x: fv.spin("s", tau=x),
    "limit": lambda x: fv.spin("s", limit=x),
}
MAY_BE_ZERO = {
    "seed": lambda x: fv.solve(RING, seed=x),
    "ageing": attend("queue:ageing"),
    "candidates": attend("orthogonal:candidates", "virtual:4"),
    "price": lambda x: tune(prices={"visits": x}),
    "noise": lambda x: fv.Schedule(noise=x),
    "jitter": lambda x: fv.spin("s", jitter=x),
}


@pytest.mark.parametrize("name", POSITIVE | MAY_BE_ZERO)
def test_a_number_out_of_range_is_refused(name):
    small = [0, 1e-300] if name in POSITIVE else []
    for value in (math.nan, math.inf, -1, 1e300, 10**400, *small):
        with pytest.raises(fv.InputError, match=r"give a (whole )?number|the limit is"):
            (POSITIVE | MAY_BE_ZERO)[name](value)


def test_noise_too_fine_for_its_phase_is_refused():
    with pytest.raises(fv.InputError, match="samples of noise"):
        fv.solve(fv.Problem(ENERGY, fv.Schedule(noise=1, noise_hold=1e-9)))


def test_few_steps_for_a_very_long_schedule_do_not_divide_by_zero():
    problem = fv.phase(ENERGY, duration=1e-9) ^ fv.phase(ENERGY, duration=0.1)
    assert fv.solve(problem, steps=1).feasible


ENDLESS = {
    "digital": (LATTICE, {"machine": "torus:4x4", "dwell": 1e6}),
    "analog": (LATTICE, {"machine": "crossbar:16", "dwell": 1e6, "stepper": "circuit"}),
    "virtual": (LATTICE, {"machine": "virtual:16", "dwell": 1e6}),
    "virtual reference": (RING, {"machine": "virtual:2", "dwell": 1e6, "stepper": "reference"}),
    "circuit": (fv.phase(ENERGY, duration=1e9), {}),
    "reference": (fv.phase(ENERGY, duration=1e9), {"stepper": "reference"}),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_time_limit_stops_a_long_dwell_or_phase(name, monkeypatch):
    """On a clock that gains a second whenever it is read."""
    monkeypatch.setattr("foveate.solver.solving.stopwatch", lambda: nullcontext(count().__next__))
    problem, options = ENDLESS[name]
    result = fv.solve(problem, time=5, threads=1, **options)
    assert result.feasible and result.cost["updates"] < 1e7
    assert "stopped partway" in result.warnings[0]


@pytest.mark.parametrize("machine", PAGED)
def test_a_run_too_short_to_visit_every_neuron_warns(machine):
    short = fv.solve(LATTICE, machine=machine, attention="cyclic", visits=8)
    assert short.warnings[0].startswith("16 of the 144 neurons were never visited")
    assert "never visited" in fv.solve(LATTICE, machine=machine, time=1e-9).warnings[1]
    assert not fv.solve(LATTICE, machine=machine, attention="cyclic", visits=9).warnings


def test_a_dwell_shorter_than_a_digital_step_warns():
    (warning,) = fv.solve(RING, machine="crossbar:6", dwell=0.1, visits=9).warnings
    assert "the dwell was 1 τ, not 0.1 τ" in warning


@pytest.mark.parametrize("machine", PAGED)
def test_a_timed_run_has_few_ticks_if_it_is_short_and_replays(machine):
    timed = fv.solve(LATTICE, machine=machine, time=1000, visits=18, replicas=1)
    again = fv.solve(LATTICE, machine=machine, visits=timed.visits, cycles=timed.cycles)
    assert (timed.visits, timed.cycles, timed.cost) == (18, 8, again.cost)
    assert np.array_equal(timed.solution, again.solution)


@pytest.mark.parametrize("options", [{}, {"stepper": "reference"}, {"machine": "virtual:4"}])
def test_levels_that_a_short_schedule_skips_are_warned_of(options):
    def warnings(cycles=1, **schedule):
        problem = fv.Problem(ENERGY, fv.Schedule(cycles, **schedule))
        return " ".join(fv.solve(problem, **options).warnings)

    assert "noise ranges from 0 to 1, but a run of 1 cycle has only 0;" in warnings(noise=(1, 0))
    assert "gain ranges from 1 to 4, but a run of 1 cycle has only 4;" in warnings(gain=(1, 4))
    assert "2 cycles has only 0;" in warnings(2, noise=(0, 1, 0))
    assert not warnings(2, noise=(1, 0.5, 0), gain=(1, 4)) + warnings(noise=(1, 1))
