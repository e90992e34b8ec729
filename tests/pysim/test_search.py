"""The time limit is tested on a clock that only the steps move."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest

import foveate as fv
from foveate_sim.solvers.search import Search
from foveate_sim.solvers.steppers.base import Batch, BatchReport, Stepper


class Metronome(Stepper):
    """A step takes `pace(now)` seconds, and replica k costs |k − 11|."""

    def __init__(self, pace=lambda now: 1e-3):
        super().__init__(fv.Problem(fv.spin("s", 1).sum()))
        self.pace, self.now = pace, 0.0

    def start(self, seed, first, length):
        return Ticks(self, first, length)


class Ticks(Batch):
    def __init__(self, stepper, first, length):
        self.stepper, self.first, self.length = stepper, first, length

    def advance(self, slices=1):
        for step in range(1, self.length + 1):
            self.stepper.now += self.stepper.pace(self.stepper.now)
            self.updates = step
            yield step / self.length

    def state(self, lane):
        return np.array([self.first + lane])

    def costs(self):
        return np.abs(self.first + np.arange(8) - 11.0)

    def report(self):
        return BatchReport(steps=self.length)


def within(stepper, deadline, length, replicas=None):
    search = Search(stepper, 0)
    best = search.run_within(lambda: stepper.now, deadline, length, replicas)
    return SimpleNamespace(length=best.length, replicas=len(search.values))


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize(("replicas", "best"), [(1, 0), (10, 9), (40, 11)])
def test_only_the_replicas_asked_for_compete(threads, replicas, best):
    search = Search(Metronome(), 0, threads)
    found = search.run(5, replicas)
    assert (found.state[0], len(search.values), search.updates) == (best, replicas, 5 * replicas)


def test_spare_time_buys_replicas_up_to_their_limit():
    assert within(Metronome(), 1.05, length=100).replicas == 80
    assert within(Metronome(), 1.05, length=100, replicas=20).replicas == 20


def test_a_long_run_is_cut_down_to_fill_the_time():
    stepper = Metronome()
    assert within(stepper, 1.0, length=10**6).length > 800
    assert stepper.now <= 1.0


@pytest.mark.parametrize("when", [0.02, 0.3, 0.8, 0.9])
@pytest.mark.parametrize("length", [100, 10**6])
def test_a_machine_that_slows_down_still_ends_in_time(when, length):
    stepper = Metronome(lambda now: 1e-3 if now < when else 3e-3)
    assert within(stepper, 1.0, length).length > 20
    assert stepper.now <= 1.0


def test_with_no_time_the_shortest_run_still_answers():
    found = within(Metronome(), -1.0, length=100)
    assert (found.length, found.replicas) == (1, 8)


def test_an_interrupt_stops_every_thread():
    def interrupt(work, fraction):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        Search(Metronome(), 0, threads=3, progress=interrupt).run(10**15, 24)
    assert threading.active_count() == before


@pytest.mark.parametrize("when", [0.0, 0.1])
def test_a_stall_does_not_waste_the_rest_of_the_time(when):
    found = within(Metronome(lambda now: 0.06 if abs(now - when) < 1e-4 else 1e-3), 1.0, length=20)
    assert found.length == 20
    assert found.replicas > 300


def test_a_slow_thread_is_held_to_the_limit_too():
    leader = threading.current_thread()
    stepper = Metronome(lambda now: 0.0 if threading.current_thread() is leader else 1e-3)
    Search(stepper, 0, threads=2).run_within(lambda: stepper.now, 1.0, 5000, None)
    assert stepper.now <= 1.0


class SlowToStart(Metronome):
    """Each run first takes 0.1 s to set up, whatever its length."""

    def start(self, seed, first, length):
        return LateTicks(self, first, length)


class LateTicks(Ticks):
    def advance(self, slices=1):
        self.stepper.now += 0.1
        self.watch(0.0)
        yield from super().advance(slices)


def test_a_runs_set_up_is_not_taken_for_its_pace():
    stepper = SlowToStart()
    assert within(stepper, 1.0, length=10**6).length > 500
    assert stepper.now <= 1.0


def test_the_shortest_run_is_stopped_if_it_would_end_far_too_late():
    class Endless(Ticks):
        def advance(self, slices=1):
            return Ticks(self.stepper, 0, 10**9).advance()

    stepper = Metronome()
    stepper.start = lambda seed, first, length: Endless(stepper, first, length)
    search = Search(stepper, 0)
    search.run_within(lambda: stepper.now, 1.0, 100, None)
    assert search.was_stopped and stepper.now < 1.01
