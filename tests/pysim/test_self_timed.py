"""Self-timed phases in the simulator."""

import numpy as np
import pytest

import foveate as fv
from benchmarks.self_timed import is_same, ring
from foveate_model import storage
from foveate_model.network.noise import Noise
from foveate_sim.reference import Reference

X = fv.linear("x", 2, initial=[1, 100], tau=[2, 1])
FIRST = (X.when([1, 0]) ** 2).sum() / 2


def durations(objective, samples=2, **schedule):
    stretches = list(
        Reference(fv.Problem(objective, fv.Schedule(**schedule)), Noise(0)).run(samples)
    )
    for stretch in stretches:
        assert stretch.times[[0, -1]] == pytest.approx(
            [stretch.interval.start, stretch.interval.end]
        )
    starts, ends = np.transpose([(x.interval.start, x.interval.end) for x in stretches])
    assert starts == pytest.approx([0, *ends[:-1]])
    return (ends - starts).tolist()


@pytest.mark.parametrize("samples", [2, 7, None])
def test_a_phase_ends_at_the_first_poll_after_its_free_neurons_settle(samples):
    """The drive of x[0] is exp(−t/2), which passes 0.01 at 9.21 τ. That of x[1] stays at 100."""
    settling = fv.phase(FIRST, duration=20, settle=0.01, poll=0.3)
    found = durations(settling ^ fv.phase(X[1].held * 0 * X.sum(), duration=2), samples, cycles=2)
    assert found == pytest.approx([9.3, 2, 0.3, 2])


def test_a_phase_that_does_not_settle_lasts_its_duration():
    assert durations(fv.phase(FIRST, duration=3.2, settle=0.01), cycles=2) == pytest.approx(
        [3.2] * 2
    )
    noisy = fv.phase(fv.spin("s", 20).sum(), duration=12, settle=0.01)
    assert durations(noisy, cycles=2, noise=(0.3, 0)) == [12, pytest.approx(4, abs=1)]


def test_block_descent_reaches_the_same_answer_in_half_the_time():
    fixed, timed = (fv.solve(problem, stepper="reference") for problem in ring())
    assert is_same(fixed, timed)
    assert timed.taus <= fixed.taus / 2 == 120


def test_the_time_to_solution_and_the_trace_have_the_time_taken():
    problem = fv.Problem(fv.phase(FIRST, duration=20, settle=0.01), fv.Schedule(2))
    result = fv.solve(problem, target=1e4, trace=True)
    assert (result.stepper, result.taus, result.tts_taus) == ("reference", 10, 10)
    assert result.trace["x"][:, 0] == pytest.approx(np.exp(-result.trace["time"] / 2), rel=1e-4)


def test_it_is_stored(tmp_path):
    storage.save(tmp_path, {"objective": fv.phase(FIRST, settle=0.01, poll=2)})
    (found,) = storage.load(tmp_path)["objective"].phases()
    assert (found.settle, found.poll) == (0.01, 2)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: fv.phase(FIRST, settle=0), "the settle of a phase is 0"),
        (lambda: fv.phase(FIRST, poll=1), "give it a settle"),
        (lambda: fv.phase(FIRST, duration=0.5, settle=1), "give a poll that is shorter"),
        (lambda: fv.phase(FIRST, duration=1e9, settle=1), "at most 100,000"),
        (lambda: fv.phase(FIRST) + fv.phase(FIRST, settle=1), "until settled to 1"),
        (lambda: fv.blocks(FIRST, settle=1) + fv.blocks(FIRST, settle=1, poll=2), "a poll of 2 τ"),
        (lambda: fv.solve(ring()[1], stepper="circuit"), "self-timed; use the reference"),
        (lambda: fv.solve(ring()[1], machine="virtual:4"), "when it settles; use full"),
        (lambda: fv.solve(ring()[1], machine="crossbar:4"), "when it settles; use full"),
    ],
)
def test_refusals(mistake, message):
    with pytest.raises(fv.InputError, match=message):
        mistake()
