"""The coarse stepper for leaky multipliers. Each replica draws its own rates, again and again."""

import numpy as np
from scipy.sparse import csr_array

from foveate_model.dynamics.hopfield import Hopfield
from foveate_model.problems.constrained.system import ConstraintSystem
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.problem import constrained_instance
from foveate_model.support.csr import entry_rows, row_lengths
from foveate_sim.kernels import multipliers
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import zeros
from foveate_sim.kernels.multipliers import Incidence, MultiplierState, Rates
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.kernels.sparse import CsrMatrix, rows_of
from foveate_sim.solvers.steppers.constrained.base import ConstrainedBatch, ConstrainedStepper
from foveate_sim.solvers.steppers.ising.base import uniform

RANGES = {
    "noise": (0.004, 0.08),  # at an epoch's end, in the mean cost
    "cooling": (0.7, 2.8),  # the logarithm of how much more there is at its start
    "inhibition": (0.05, 0.9),  # of a bit by itself, as a share of the noise
    "base": (0.5, 1.6),  # of a hard clause's multiplier
    "growth": (0.04, 0.8),
    "leak": (0.001, 0.03),
    "soft_swell": (0.02, 2.0),  # the share by which a soft clause's weight rises while it costs
    "soft_leak": (0.003, 0.03),
    "row_base": (0.03, 0.3),
    "row_growth": (0.005, 0.06),
    "row_compounding": (0.012, 0.08),  # the share of itself by which a row's multiplier also grows
    "row_leak": (0.1, 1.2),  # as a share of that
    "margin": (0.04, 1.2),  # in a row's typical coefficient
}
"""For each epoch a replica draws every rate from its range, evenly in the logarithm.

`benchmarks/multiplier_recipes.py` shows where the best lie on generated problems.
"""
_FIRST_EPOCH, _USUAL_EPOCH, _EPOCH_GROWTH = 100, 1000, 16


class MultiplierStepper(ConstrainedStepper):
    def __init__(self, source: Solvable, dynamics: Hopfield) -> None:
        instance = constrained_instance(source)
        assert instance is not None
        super().__init__(source, instance, dynamics)
        self.links, self.ranges = _incidence(self.system), dict(RANGES)

    def start(self, seed: int, first: int, length: int) -> "MultiplierBatch":
        return MultiplierBatch(self, seed, first, length)


class MultiplierBatch(ConstrainedBatch):
    """An epoch starts with new rates and fresh multipliers, from the bits that the last left."""

    stepper: MultiplierStepper

    def __init__(self, stepper: MultiplierStepper, seed: int, first: int, steps: int) -> None:
        system, self._keys = stepper.system, lane_keys(seed, first)
        s = uniform(self._keys, system.size, 1.0, np.float32)
        clauses, rows = system.all_clauses.shape[0], system.rows.shape[0]
        s[:] = np.where(s > 0, 1, -1)
        self._state = state = MultiplierState(
            *(s, zeros(system.size), zeros(clauses), zeros(clauses)),
            *(zeros(rows, dtype=np.float64), zeros(rows), zeros(3, dtype=np.float64)),
        )
        hard = system.clauses.shape[0]
        weights = {"clause": state.weights[:hard], "soft": state.weights[hard:]}
        super().__init__(stepper, steps, x=s, **weights, constraint=state.row_weights)
        state.depths[:] = system.all_clauses @ s + (row_lengths(system.all_clauses) - 1)[:, None]
        state.totals[0], state.totals[1] = system.tally(s > 0)[1:]
        self._epoch = 0, 0

    def _take(self, span: Span) -> None:
        (first, last, _), links, monitor = span, self.stepper.links, self.monitor
        while first < last:
            if first == self._epoch[1]:
                self._begin_epoch(first)
            start, end = self._epoch
            steps, best = (first, min(last, end), end), (monitor.states, monitor.ranks[None])
            multipliers.sweep(links, self.rates, self._keys, steps, end - start, self._state, *best)
            first = steps[1]
        monitor.broken = self._state.totals[2].copy()

    def _begin_epoch(self, step: int) -> None:
        length = max(_FIRST_EPOCH, min(step, _USUAL_EPOCH), step // _EPOCH_GROWTH)
        self._epoch, state, system = (step, step + length), self._state, self.stepper.system
        low, high = np.log([self.stepper.ranges[name] for name in Rates._fields]).T[:, :, None]
        drawn = uniform(self._keys, len(low), 0.5, np.float32, slot=step + 1) + 0.5
        self.rates = rates = Rates(*np.exp(low + drawn * (high - low)).astype(np.float32)[:, None])
        hard = system.clauses.shape[0]
        state.weights[:] = self.stepper.links.scales[:, None]
        state.weights[:hard] *= rates.base
        state.row_weights[:] = 1
        # Sums of fractions drift, so they are made anew.
        bits, broken = state.s > 0, state.depths[hard:] < 0
        state.sums[:], state.totals[1] = system.sums(bits, broken), system.weights @ broken
        if len(state.sums):
            state.totals[0] = system.tally(bits)[1]


def _incidence(system: ConstraintSystem) -> Incidence:
    hard = system.clauses.shape[0]
    soft = rows_of(csr_array(system.soft.T))
    rows, products, signs = _row_entries(system)
    return Incidence(
        hard=rows_of(csr_array(system.clauses.T)),
        soft=soft._replace(columns=soft.columns + np.uint32(hard)),
        rows=rows,
        products=products._replace(columns=products.columns + np.uint32(hard)),
        product_signs=signs,
        scales=np.append(system.clause_scales, system.weights / system.cost_unit).astype(
            np.float32
        ),
        severities=system.severities.astype(np.float32),
        costs=np.pad(system.weights, (hard, 0)),
        lower=np.array(system.lower),
        upper=np.array(system.upper),
        per_unit=(1 / system.row_units).astype(np.float32),
    )


def _row_entries(system: ConstraintSystem) -> tuple[CsrMatrix, CsrMatrix, np.ndarray]:
    """An entry for each bit and each row that it reaches; each one's products; and their signs."""
    size, count = system.size, max(system.rows.shape[0], 1)
    linear, higher = system.rows[:, :size].tocoo(), system.rows[:, size:].tocoo()
    literals = system.soft[higher.col]
    term = entry_rows(literals)
    bits = np.append(linear.col, literals.indices).astype(np.int64)
    pairs, entry = np.unique(
        bits * count + np.append(linear.row, higher.row[term]), return_inverse=True
    )
    own, through = np.split(entry, [linear.nnz])
    order = np.argsort(through, kind="stable")

    def compressed(
        rows: np.ndarray, total: int, columns: np.ndarray, weights: np.ndarray
    ) -> CsrMatrix:
        starts = np.searchsorted(rows, np.arange(total + 1))
        return CsrMatrix(
            starts.astype(np.uint32), columns.astype(np.uint32), weights.astype(np.float64)
        )

    signs = literals.data[order].astype(np.float32)
    return (
        compressed(pairs // count, size, pairs % count, np.bincount(own, linear.data, len(pairs))),
        compressed(
            through[order], len(pairs), higher.col[term][order], higher.data[term][order] * signs
        ),
        signs,
    )
