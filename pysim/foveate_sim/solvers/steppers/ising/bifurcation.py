"""The coarse stepper for simulated bifurcation, whose signs and walls are perfect."""

from dataclasses import dataclass

import numpy as np

from foveate_model.dynamics.bifurcation import Bifurcation
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.support.types import Bools, Floats
from foveate_sim.kernels import bifurcation
from foveate_sim.kernels.bifurcation import MOST_FINE_BITS, STIFFEST_SPRING, Particles
from foveate_sim.kernels.couplings import FULL_SCALE, MOST_OUTPUT, with_outputs
from foveate_sim.kernels.functions import Span
from foveate_sim.kernels.lanes import WIDE_LANES, Shorts
from foveate_sim.kernels.noise import lane_keys
from foveate_sim.solvers.steppers.ising.base import UNIFORM_SCALE, IsingBatch, uniform
from foveate_sim.solvers.steppers.ising.narrow import NarrowStepper

# In walls: for a position, the speed from wall to wall, and the spring.
_ROOM = 3 + STIFFEST_SPRING


@dataclass(frozen=True)
class StepRecipe:
    """Knots of what a step of dt does: dt²·(1 − pump), and dt²·coupling.

    The last `quench` steps, at most, have no spring.
    """

    springs: tuple[float, ...]
    kicks: tuple[float, ...]
    dt: float = 1.0
    quench: int = 6


# Steps far too long to follow the circuit search best: the walls take up the energy they add.
BALLISTIC = StepRecipe(springs=(2.15, 3.25, 2.45), kicks=(1.4, 6.2, 10.5))
SPARSE_BALLISTIC = StepRecipe(springs=(2.45, 3.8, 2.4), kicks=(2.0, 5.9, 7.3))
DISCRETE = StepRecipe(springs=(1.1, 0.85, 0.25), kicks=(0.7, 1.0, 0.85))


class BifurcationStepper(NarrowStepper[Bifurcation]):
    """The walls lie as far out as they can, with no step overflowing."""

    def __init__(
        self, glass: SpinGlass, dynamics: Bifurcation, recipe: StepRecipe | None = None
    ) -> None:
        self.is_discrete = dynamics.is_discrete(glass.quadratic.couplings)
        super().__init__(glass, dynamics, 1 if self.is_discrete else MOST_OUTPUT)
        usual = DISCRETE if self.is_discrete else SPARSE_BALLISTIC if self.is_sparse else BALLISTIC
        self.recipe = recipe = recipe or usual
        reach = glass.quadratic.reach
        strengths = dynamics.strengths(reach) / glass.unit
        hardest = (strengths * reach).max(initial=0) or 1.0
        kick = min(max(recipe.kicks), (FULL_SCALE / MOST_OUTPUT - _ROOM - 1) / hardest)
        farthest = FULL_SCALE / (_ROOM + kick * hardest)
        self.fine_bits = min(int(np.log2(farthest / MOST_OUTPUT)), MOST_FINE_BITS)
        self.wall = MOST_OUTPUT << self.fine_bits
        # The offset makes up for the kernel's products, which are rounded down.
        self.kicks = self._field_gains(-kick * strengths * self.wall, offset=0.5)
        springs = np.clip(recipe.springs, -STIFFEST_SPRING, STIFFEST_SPRING)
        self.ramps = springs, np.array(recipe.kicks) / max(recipe.kicks)

    def start(self, seed: int, first: int, length: int) -> "BifurcationBatch":
        return BifurcationBatch(self, seed, first, length)


class BifurcationBatch(IsingBatch):
    stepper: BifurcationStepper

    def __init__(self, stepper: BifurcationStepper, seed: int, first: int, steps: int) -> None:
        super().__init__(stepper, steps)
        keys, rule, size = lane_keys(seed, first, WIDE_LANES), stepper.rule, stepper.size
        jitter = UNIFORM_SCALE * rule.jitter * stepper.wall
        positions = uniform(keys, size, jitter, np.int16)
        speeds = uniform(keys, size, jitter * stepper.recipe.dt, np.int16, slot=1)
        self._particles = Particles(stepper.fine_bits, positions, speeds)
        self.variables = {"x": positions, "y": speeds}
        self._begin()

    def _start_at(self, spins: Bools) -> None:
        self._particles.positions[:] = self.stepper.wall * self._placed(spins, WIDE_LANES)
        self._begin()

    def _begin(self) -> None:
        stepper, positions = self.stepper, self._particles.positions
        outputs = np.sign(positions) if stepper.is_discrete else positions >> stepper.fine_bits
        self._couplings, self._outputs = with_outputs(stepper.couplings, outputs.astype(np.int8))

    def _take(self, span: Span) -> None:
        stepper = self.stepper
        quench = min(1 + span[2] // 16, stepper.recipe.quench)
        constants = stepper.kicks, stepper.ramps, quench, stepper.is_discrete
        bifurcation.anneal(self._couplings, *constants, span, self._particles, self._outputs)

    def _signs(self) -> Shorts:
        return self._particles.positions

    def waveforms(self, lane: int) -> dict[str, Floats]:
        x, y = super().waveforms(lane).values()
        return {"x": x / self.stepper.wall, "y": y / self.stepper.wall / self.stepper.recipe.dt}
