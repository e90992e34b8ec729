"""One run of one of the paper's networks, and what the paper measures on it."""

from dataclasses import dataclass

import numpy as np

from foveate_model.language.expr import phase
from foveate_model.language.neurons import binary
from foveate_model.network.constructions.attention import rate_attention
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.problems.permutations import line_errors
from foveate_model.problems.problem import Problem
from foveate_model.problems.tsp import Tsp, tour_length
from foveate_model.support.types import Floats
from foveate_sim.reference import Reference

SAMPLE_SPACING = 0.1
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Setting:
    """The parameters: the paper's n, A, B, C, g₀, Â, B̂, Ĉ, ĝ₀, ρ and a; then the run's τ."""

    cities: int
    distance: float
    constraint: float
    self_excitation: float
    gain: float
    benefit: float
    cost: float
    contrast: float
    rate_gain: float
    rho: float
    a: float
    duration: float
    attends: bool = True
    benefit_share: float = 1.0
    """Of Â, since the paper leaves factors of two open."""


TSP = Setting(20, 0.07, 0.1, 0.04, 200, 500, 0.3, 0.5, 10, 0.5, 80, 200)
PERMUTATION = Setting(10, 0.0, 0.1, 0.2, 50, 200, 0.6, 0.5, 10, 0.1, 10, 300)


@dataclass(frozen=True)
class TourTrial:
    """One run's measurements. `length` is None for an invalid tour.

    `traces` are V and r, over time, city and day.
    `costs` are eq. 11 as controlled, with no control, and at its least, in hundreds of updates
    for ε = 1. `switches` is how often a rate crosses ½, per neuron.
    """

    length: float | None
    focus: float
    attended: int
    switches: float
    costs: tuple[float, ...]
    traces: Floats | None


def network(setting: Setting, seed: int, instance: int) -> Problem:
    """Eqs. 1–9. An instance has the same cities and the same start with and without attention."""
    n, random = setting.cities, np.random.default_rng([seed, instance])
    cities = Tsp.from_points(random.random((n, 2)))
    start = np.arctanh(2 / n - 1) * random.uniform(0.9, 1.1, (n, n))
    v = binary("V", (n, n), gain=setting.gain, initial=(1 + np.tanh(start)) / 2, jitter=0)
    rows, columns = line_errors(v)
    energy = setting.constraint / 2 * (rows @ rows + columns @ columns)
    energy -= setting.self_excitation / 2 * (v**2).sum()
    if setting.distance:
        energy += setting.distance * tour_length(v, cities.distances.astype(np.float64))
    objective = phase(energy, duration=setting.duration)
    if setting.attends:
        objective = rate_attention(
            energy,
            v,
            setting.a,
            benefit=setting.benefit * setting.benefit_share,
            cost=setting.cost,
            contrast=setting.contrast,
            rho=setting.rho,
            gain=setting.rate_gain,
            duration=setting.duration,
        )
    return Problem(objective, Schedule(cycles=1), instance=cities)


def run_trial(setting: Setting, seed: int, instance: int, keeps_traces: bool = False) -> TourTrial:
    problem = network(setting, seed, instance)
    samples = round(setting.duration / SAMPLE_SPACING) + 1
    (stretch,) = Reference(problem, Noise(seed), _TOLERANCE).run(samples)
    outputs = problem.network.all_outputs(stretch.states, 1.0)
    places = {variable.name: place for variable, place in problem.network.slices.items()}
    v = outputs[:, places["V"]]
    r = outputs[:, places["r"]] if setting.attends else np.ones_like(v)
    return TourTrial(
        length=problem.answer(stretch.states[-1], 1.0).value,
        focus=float(r[-1].sum()),
        attended=int(np.count_nonzero(r[-1] > 0.9)),
        switches=float(np.count_nonzero(np.diff(r > 0.5, axis=0)) / r.shape[1]),
        costs=update_costs(stretch.times, setting.gain * stretch.states[:, places["V"]], r),
        traces=np.reshape([v, r], (2, len(v), setting.cities, -1)) if keeps_traces else None,
    )


def update_costs(times: Floats, z: Floats, rates: Floats) -> tuple[float, ...]:
    """Eq. 11 for outputs V = (1 + tanh z)/2, from z, since V(1 − V) underflows in saturation."""
    dz = np.gradient(z, times, axis=0)
    urgency = np.sqrt(np.abs(2 * np.gradient(dz, times, axis=0) - 4 * np.tanh(z) * dz**2))
    controlled = rates.sum(axis=1) * (urgency / rates).max(axis=1)
    uncontrolled = z.shape[1] * urgency.max(axis=1)
    totals = np.trapezoid([controlled, uncontrolled, urgency.sum(axis=1)], times) / 100
    return tuple(totals.tolist())
