"""The circuit stepper beside scipy's solve_ivp, on the same annealed trajectories."""

from collections.abc import Iterator
from statistics import mean, median, stdev

import numpy as np
from scipy.integrate import solve_ivp
from threadpoolctl import threadpool_limits

from benchmarks.frame import Figure, instance, timed
from foveate_model.network.network import Stage
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import formulate
from foveate_model.problems.problem import Problem
from foveate_model.structure.quadratic import quadratic
from foveate_model.structure.requirements import free_neurons
from foveate_model.support.types import Floats
from foveate_sim.solvers.steppers import choose_stepper

REPLICAS = 16


def measure() -> Iterator[Figure]:
    for name in ("g05_60.0", "G1.txt", "G11.txt", "G22.txt"):
        problem = formulate(instance(f"maxcut/{name}"))
        with threadpool_limits(1):
            runs = [(*timed(_stepped, problem), *timed(_integrated, problem)) for _ in range(3)]
        # The first run may compile, which the median leaves out.
        seconds, peer_seconds = median(run[1] for run in runs), median(run[3] for run in runs)
        ours, _, theirs, _ = runs[0]
        gain = problem.schedule.gains()[-1]
        cuts, peer_cuts = ([problem.answer(u, gain).value or 0 for u in x] for x in (ours, theirs))
        is_equal = abs(mean(cuts) - mean(peer_cuts)) <= 2 * stdev(peer_cuts) / REPLICAS**0.5
        yield Figure(
            name,
            f"{seconds / REPLICAS * 1e3:.2f} ms each, mean cut {mean(cuts):.1f}, "
            f"{peer_seconds / seconds:.0f} times faster",
            f"solve_ivp: {peer_seconds / REPLICAS * 1e3:.0f} ms, {mean(peer_cuts):.1f}",
            "20 times, at a cut within two standard errors",
            is_equal and peer_seconds >= 20 * seconds,
        )


def _stepped(problem: Problem) -> list[Floats]:
    stepper, states = choose_stepper(problem, "circuit"), []
    for first in range(0, REPLICAS, stepper.lanes):
        batch = stepper.start(0, first, problem.schedule.cycles)
        list(batch.advance())
        states += [batch.state(lane) for lane in range(stepper.lanes)]
    return states


def _integrated(problem: Problem) -> list[Floats]:
    """As one would write it for this network: only the free rows, and the default tolerances."""
    network, schedule, energy = problem.network, problem.schedule, quadratic(problem.network)
    free = {stage: np.flatnonzero(free_neurons(stage.motions[0])) for stage in network.stages}
    rows = {stage: energy.couplings[neurons] for stage, neurons in free.items()}

    def velocity(
        _: float, u: Floats, stage: Stage, gain: float, v: Floats, drive: Floats
    ) -> Floats:
        v[free[stage]] = np.tanh(gain * u)
        pull: Floats = rows[stage] @ v
        return drive - pull - u

    states = []
    for noise in (Noise(0, replica) for replica in range(REPLICAS)):
        states.append(u := network.initial_state(schedule.gains()[0], noise))
        for interval in network.intervals(schedule):
            neurons, v = free[interval.stage], np.tanh(interval.gain * u)
            for span in schedule.noise_spans(interval.start, interval.end, interval.noise):
                xi = noise.sample(network.size, schedule.noise_slot(*span))
                drive = (interval.noise * xi - energy.fields)[neurons]
                arguments = interval.stage, interval.gain, v, drive
                u[neurons] = solve_ivp(velocity, span, u[neurons], args=arguments).y[:, -1]
    return states
