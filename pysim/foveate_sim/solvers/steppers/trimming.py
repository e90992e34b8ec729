"""Trimming a full machine's chips, a batch at a time, on the circuit stepper."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from foveate_model.devices.chips import Chip
from foveate_model.devices.trimming import QUIET_TAUS, find_trims
from foveate_model.network.network import Interval, Network
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats
from foveate_sim.kernels.lanes import LANES
from foveate_sim.solvers.steppers.base import unwatched
from foveate_sim.solvers.steppers.chips import ChipStepper
from foveate_sim.solvers.steppers.circuit import CircuitBatch, CircuitStepper

# As good as zero, which the stepper would divide by.
_NO_GAIN = 1e-6


class ChipTrimmer:
    """Trims chips by their quiet runs, which it compares with an ideal circuit's."""

    def __init__(self, stepper: ChipStepper, ideal: CircuitStepper) -> None:
        _require_trimmable(stepper.problem.network)
        self._stepper = stepper
        self._ideal = self._quiet_run(ideal.start(0, 0, 1), 0.0, 0)[0]

    def trimmed(self, chips: Sequence[Chip]) -> list[Chip]:
        """A batch of chips with consecutive numbers, with their trims set."""
        devices, runs = chips[0].devices, count(1)
        quiet = replace(devices, sigmoid_offset=0)  # which does nothing while the gain is zero

        def quiet_run(trims: Floats) -> Floats:
            tried = [replace(chip, trims=trims, devices=quiet) for chip in chips]
            batch = self._stepper.start_on(tried, chips[0].seed, 1)
            return self._quiet_run(batch, devices.noise, next(runs))

        trims = find_trims(quiet_run, self._ideal, self._stepper.nominal, devices)
        return [replace(chip, trims=own) for chip, own in zip(chips, trims, strict=True)]

    def _quiet_run(self, batch: CircuitBatch, noise: float, run: int) -> Floats:
        """For each lane, the volts that each junction leaves on its integrator."""
        nominal, problem = self._stepper.nominal, self._stepper.problem
        duration = QUIET_TAUS * problem.network.stages[0].tau
        # Each run comes at another time after the problem's own, and so has other noise.
        start = problem.schedule.cycles * problem.network.cycle_duration
        start += run * (duration + problem.schedule.noise_hold)
        volts, rest = np.zeros((LANES, len(nominal.neurons))), np.zeros(problem.network.size)
        all_free = np.ones(len(rest), dtype=np.bool_)
        parameters = problem.schedule.last_parameters
        for stage in problem.network.stages:
            live = nominal.phases == stage.number
            interval = Interval(stage, 0, start, _NO_GAIN, noise, parameters)
            batch.relax(interval, start + duration, rest, all_free, unwatched)
            u = np.array([batch.state(lane) for lane in range(LANES)])
            volts[:, live] = (u / nominal.scales[0])[:, nominal.neurons[live]]
        return volts


def _require_trimmable(network: Network) -> None:
    for variable in network.variables:
        if not variable.leaks or variable.gain is not None:
            fault = "does not follow the gain line, which silences the outputs for a measurement"
        elif np.ndim(variable.tau):
            fault = "has several values of tau"
        elif variable.tau != network.variables[0].tau:
            fault = f"has another tau than {network.variables[0].name}"
        else:
            continue
        raise InputError(f"the chip cannot be trimmed, since {variable.name} {fault}")
