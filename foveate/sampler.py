"""Foveate as a dimod sampler. It needs the optional extra `dimod`."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array

from foveate_model.dynamics import DynamicsChoice, parse_dynamics
from foveate_model.network.noise import Noise
from foveate_model.problems.ising import Ising
from foveate_model.support.errors import InputError, explaining_memory
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools
from foveate_sim.solvers.search import Search, thread_count
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import MAX_STEPS

try:
    import dimod
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("the sampler needs dimod: pip install 'foveate[dimod]'") from error

__all__ = ["Sampler"]

# Every read is kept, at about 10 bytes a value, and its own record takes as much as 20 values.
_MOST_SAMPLE_VALUES = 800_000_000
_VALUES_OF_A_READ = 20


class Sampler(dimod.Sampler, dimod.Initialized):  # type: ignore[misc]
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
        seed = int(np.random.default_rng().integers(2**63)) if seed is None else Noise(seed).seed
        if num_reads is not None:
            room = _MOST_SAMPLE_VALUES // (bqm.num_variables + _VALUES_OF_A_READ)
            require_count("num_reads", num_reads, most=room)
        if num_sweeps is not None:
            require_count("num_sweeps", num_sweeps, most=MAX_STEPS)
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

    def _starts(self, bqm: Any, states: Any, generator: str, reads: int | None, seed: int) -> Bools:
        """Whether each variable starts up, with a column for each read."""
        try:
            given = self.parse_initial_states(bqm, states, generator, reads, seed % 2**32)
        except (ValueError, TypeError) as error:
            raise InputError(f"the initial states do not fit the model: {error}") from None
        samples = given.initial_states
        columns = [samples.variables.index(label) for label in bqm.variables]
        return np.asarray(samples.record.sample[:, columns].T > 0)


def _ising(bqm: dimod.BinaryQuadraticModel, labels: list[Any]) -> Ising:
    spins = bqm.change_vartype(dimod.SPIN, inplace=False)
    fields, (rows, columns, weights), _ = spins.to_numpy_vectors(labels)
    pairs = coo_array((weights.astype(np.float64), (rows, columns)), shape=(len(labels),) * 2)
    return Ising.from_matrix(pairs + pairs.T, fields)
