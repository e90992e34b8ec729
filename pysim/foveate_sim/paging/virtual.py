"""`virtual:N`: any objective, integrated whole, with all but the focus clamped."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language.calculus import score
from foveate_model.language.expr import Expr
from foveate_model.language.graph import Program
from foveate_model.language.operations import Output, Reading
from foveate_model.machines.machine import Machine
from foveate_model.network.constructions.colouring import dependencies
from foveate_model.network.network import Interval
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.paging import NEGLIGIBLE_SCORE
from foveate_sim.paging.fabric_model import Dwell, FabricModel, Score
from foveate_sim.solvers.steppers.base import IntegratingBatch


class VirtualFabricModel(FabricModel):
    """A visit runs one cycle of the problem's phases, stretched to the dwell.

    Nothing is known of the objective's structure, so each visit makes every score stale.
    """

    def __init__(
        self, batch: IntegratingBatch, machine: Machine, kind: Score, u: Floats, gain: float
    ) -> None:
        self._batch, problem = batch, batch.stepper.problem
        self._network = network = problem.network
        super().__init__(problem, machine, u, network.all_outputs(u, gain))
        self.set_levels(gain, 0.0)
        # A variable is judged by the last phase that moves it.
        self._stages = {m.variable: stage for stage in network.stages for m in stage.motions}
        self._scoring = Program(
            [
                score(stage.phase.objective, Expr(Output(x), (), x.shape), kind)
                for x, stage in self._stages.items()
            ]
        )
        self._follows_gain = network.per_neuron(lambda x: x.gain is None)
        self._stored_gains = np.full(len(u), gain)
        self._is_resident = np.zeros(len(u), dtype=np.bool_)
        self._array = u

    @cached_property
    def couplings(self) -> csr_array:
        return dependencies(self._network)

    def _evaluate(self, neurons: Ints) -> None:
        def read(reading: Reading) -> Floats:
            x = reading.variable
            return (self.u if reading.state else self.v)[self._network.slices[x]].reshape(x.shape)

        fresh = np.zeros_like(self.u)
        with np.errstate(over="ignore"):
            for x, values in zip(self._stages, self._scoring(read, self.gain), strict=True):
                fresh[self._network.slices[x]] = np.abs(values).ravel()
        self.scores[neurons] = np.where(fresh < NEGLIGIBLE_SCORE, 0.0, fresh)[neurons]

    def swap(self, focus: Ints) -> None:
        self.cost.words += int(np.count_nonzero(~self._is_resident[focus]))
        self._is_resident[:] = False
        self._is_resident[focus] = True
        self._array = np.where(self._is_resident, self.u, self.state())

    def relax(self, dwell: Dwell) -> None:
        start, stretch = dwell.start, dwell.duration / self._network.cycle_duration
        for stage in self._network.cycle:
            interval = Interval(stage, self.cost.visits, start, dwell.gain, dwell.noise)
            start += stretch * stage.phase.duration
            self._array = self._batch.relax(
                interval, start, self._array, self._is_resident, dwell.report_time
            )
        self.cost.updates = self._batch.updates

    def read_back(self) -> None:
        focus = np.flatnonzero(self._is_resident)
        self.u[focus] = self._array[focus]
        self.v[focus] = self._network.all_outputs(self._array, self.gain)[focus]
        self._stored_gains[focus] = self.gain
        self.invalidate_all()
        self.cost.words += 2 * len(focus)

    def release(self) -> None:
        super().release()
        del self._batch, self._array

    def state(self) -> Floats:
        return self.u * np.where(self._follows_gain, self._stored_gains / self.gain, 1.0)
