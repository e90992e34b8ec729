"""Foveate as a dimod sampler. It needs the optional extra `dimod`."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array

from foveate.solver.results import SolveResult
from foveate.solver.solving import solve
from foveate_model.dynamics import DynamicsChoice, parse_dynamics
from foveate_model.formats.dimod_models import cqm_program, polynomial_labels, polynomial_program
from foveate_model.network.noise import Noise
from foveate_model.problems.constrained.program import IntegerProgram
from foveate_model.problems.ising import Ising
from foveate_model.support.errors import InputError, explaining_memory, install_advice
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools, Ints
from foveate_sim.solvers.search import Search, thread_count
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import MAX_STEPS

try:
    import dimod
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"the sampler needs dimod; {install_advice('dimod')}") from error

__all__ = ["Sampler"]

# Every read is kept, at about 10 bytes a value, and its own record takes as much as 20 values.
_MOST_SAMPLE_VALUES = 800_000_000
_VALUES_OF_A_READ = 20


class Sampler(dimod.Sampler, dimod.PolySampler, dimod.Initialized):  # type: ignore[misc]
    """The simulator as a dimod sampler. Each read is the answer of one replica."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        run = ("num_reads", "num_sweeps", "seed", "stepper", "threads", "dynamics")
        return {name: [] for name in (*run, "initial_states", "initial_states_generator")}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    @explaining_memory()
    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        seed: int | None = None,
        stepper: str | None = None,
        threads: int | None = None,
        dynamics: DynamicsChoice | None = None,
        initial_states: Any = None,
        initial_states_generator: str = "tile",
        **unknown: Any,
    ) -> dimod.SampleSet:
        """`num_reads` and `num_sweeps` are `solve`'s replicas and steps.

        Without a `seed` each call draws its own, as dimod's users expect. `info` records it, and
        what ran. Reads from `initial_states` run only the cool end of the schedule.
        """
        self.remove_unknown_kwargs(**unknown)
        seed = _checked_seed(seed, num_reads, num_sweeps, bqm.num_variables)
        labels, starts = list(bqm.variables), None
        if initial_states is not None:
            starts = self._starts(bqm, initial_states, initial_states_generator, num_reads, seed)
            num_reads = starts.shape[1]
        rule = None if dynamics is None else parse_dynamics(dynamics)
        chosen = choose_stepper(_ising(bqm, labels), stepper, rule, steps=num_sweeps)
        length = (None if chosen.follows_schedule else num_sweeps) or chosen.usual_length
        search = Search(chosen, seed, thread_count(threads), starts=starts)
        bits = [
            done.batch.is_up(lane)
            for wave in search.waves(length, num_reads or chosen.usual_replicas(length))
            for done in wave
            for lane in range(len(done.costs))
        ]
        samples = np.where(
            np.array(bits, dtype=np.bool_), np.int8(1), np.int8(min(bqm.vartype.value))
        )
        info = {"seed": seed, "dynamics": chosen.dynamics, "stepper": chosen.name}
        return dimod.SampleSet.from_samples_bqm((samples, labels), bqm, info=info)

    def sample_cqm(self, cqm: dimod.ConstrainedQuadraticModel, **options: Any) -> dimod.SampleSet:
        """Each read is the best state that one replica's monitor saw, and may be infeasible.

        It takes a `time_limit` in seconds, and the options of `sample` but for initial states.
        """
        samples, info = self._solved(cqm_program(cqm), **options)
        return dimod.SampleSet.from_samples_cqm((samples, list(cqm.variables)), cqm, info=info)

    def sample_poly(self, polynomial: dimod.BinaryPolynomial, **options: Any) -> dimod.SampleSet:
        """It takes the options of `sample_cqm`, and needs no variables besides the polynomial's."""
        values, info = self._solved(polynomial_program(polynomial, None, maximize=False), **options)
        samples = values, polynomial_labels(polynomial)
        energies = polynomial.energies(samples)
        return dimod.SampleSet.from_samples(samples, polynomial.vartype, energies, info=info)

    def _solved(
        self,
        program: IntegerProgram,
        *,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        time_limit: float | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> tuple[Ints, dict[str, Any]]:
        """A row of values for each read, and the sample set's `info`."""
        known = {name: options.pop(name, None) for name in ("stepper", "threads", "dynamics")}
        self.remove_unknown_kwargs(**options)
        seed = _checked_seed(seed, num_reads, num_sweeps, len(program.names))
        result = solve(
            program, seed=seed, replicas=num_reads, steps=num_sweeps, time=time_limit, **known
        )
        assert isinstance(result, SolveResult)
        samples = np.array([list(solution.values()) for solution in result.solutions], np.int64)
        return samples, {"seed": seed, "dynamics": result.dynamics, "stepper": result.stepper}

    def _starts(self, bqm: Any, states: Any, generator: str, reads: int | None, seed: int) -> Bools:
        """Whether each variable starts up, with a column for each read."""
        try:
            given = self.parse_initial_states(bqm, states, generator, reads, seed % 2**32)
        except (ValueError, TypeError) as error:
            raise InputError(f"the initial states do not fit the model: {error}") from None
        samples = given.initial_states
        columns = [samples.variables.index(label) for label in bqm.variables]
        return np.asarray(samples.record.sample[:, columns].T > 0)


def _checked_seed(seed: int | None, reads: int | None, sweeps: int | None, variables: int) -> int:
    """The one given or a new one, once the run's counts are known to be within their limits."""
    if reads is not None:
        require_count(
            "num_reads", reads, most=_MOST_SAMPLE_VALUES // (variables + _VALUES_OF_A_READ)
        )
    if sweeps is not None:
        require_count("num_sweeps", sweeps, most=MAX_STEPS)
    return int(np.random.default_rng().integers(2**63)) if seed is None else Noise(seed).seed


def _ising(bqm: dimod.BinaryQuadraticModel, labels: list[Any]) -> Ising:
    spins = bqm.change_vartype(dimod.SPIN, inplace=False)
    fields, (rows, columns, weights), _ = spins.to_numpy_vectors(labels)
    pairs = coo_array((weights.astype(np.float64), (rows, columns)), shape=(len(labels),) * 2)
    return Ising.from_matrix(pairs + pairs.T, fields)
