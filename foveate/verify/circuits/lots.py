"""The chips that a full machine's design and one seed give, on the fast simulator."""

from collections.abc import Sequence
from functools import cached_property

from foveate_model.devices.chips import Chip
from foveate_model.structure import Unrecognised, Wiring, wiring_of
from foveate_model.support.errors import InputError
from foveate_sim.kernels.lanes import LANES
from foveate_sim.solvers.steppers.chips import ChipStepper
from foveate_sim.solvers.steppers.circuit import CircuitStepper
from foveate_sim.solvers.steppers.trimming import ChipTrimmer
from foveate_spice.generators.fixed.design import CircuitDesign


class Lot:
    """The chips of one design and seed. They run in batches that start at multiples of `LANES`."""

    def __init__(self, design: CircuitDesign) -> None:
        self._design = design

    def untrimmed(self, number: int) -> Chip:
        design = self._design
        return Chip(design.nominal, design.devices, design.noise.seed, number)

    def trimmed(self, number: int) -> Chip:
        lane = number % LANES
        return self.tester.trimmed(self.batch(number - lane))[lane]

    def batch(self, first: int) -> Sequence[Chip]:
        return [self.untrimmed(first + lane) for lane in range(LANES)]

    @cached_property
    def stepper(self) -> ChipStepper:
        design = self._design
        return ChipStepper(design.problem, self._wiring, design.nominal, self.untrimmed)

    @cached_property
    def tester(self) -> ChipTrimmer:
        return ChipTrimmer(self.stepper, CircuitStepper(self._design.problem, self._wiring))

    @cached_property
    def _wiring(self) -> Wiring:
        try:
            return wiring_of(self._design.problem)
        except Unrecognised as reason:
            raise InputError(
                f"the fast simulator cannot run this problem, since {reason}; "
                "build untrimmed chips one by one, with `foveate spice --chip N`"
            ) from None
