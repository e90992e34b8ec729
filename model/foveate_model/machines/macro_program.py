"""A problem as a macro's memory holds it, and the steps of one anneal."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foveate_model.machines.compatibility import require_holding
from foveate_model.machines.macro import (
    GREATEST_GAIN,
    GREATEST_NOISE,
    MOST_WEIGHT_BITS,
    UNITY_GAIN,
    Macro,
    saturating_gain,
)
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Floats, Ints

USUAL_STEPS, MOST_STEPS = 40, 10_000

# In units of a cell's typical field. They were chosen on the fitted model, with random graphs.
_FIRST_GAIN, _LAST_GAIN, _NOISE = 0.6, 2.0, 0.15
_QUIET_STEPS = 2
"""At the end, with no dither, so that the cells settle."""


class AnnealStep(NamedTuple):
    """The levels of three pins, while the dither stays the same."""

    gain: int
    noise: int
    dither: int


@dataclass(frozen=True, eq=False)
class MacroProgram:
    """`words` has a row for each cell: the weight in each slot, and then the bias.

    Neuron i lies in `cells[i]`. `switches` has the value of each of the machine's `switch_pins`.
    """

    words: Ints
    cells: Ints
    switches: dict[str, int]
    warnings: tuple[str, ...]
    zeroed_weights: float

    def anneal(self, noise: Noise, steps: int | None = None) -> list[AnnealStep]:
        """The gain rises evenly under a steady dither, whose bits are the signs of the `noise`."""
        steps = USUAL_STEPS if steps is None else steps
        require_count("the number of cycles", steps, least=_QUIET_STEPS + 1, most=MOST_STEPS)
        size, first, last = _levels(self.words[self.cells])
        codes = np.rint(np.linspace(first, last, steps)).clip(1, GREATEST_GAIN).astype(int).tolist()
        noises = [size] * (steps - _QUIET_STEPS) + [0] * _QUIET_STEPS
        samples = noise.sample(steps * len(self.words), 0).reshape(steps, -1).tolist()
        dithers = [sum((x > 0) << cell for cell, x in enumerate(row)) for row in samples]
        dithers[-_QUIET_STEPS:] = [dithers[-_QUIET_STEPS - 1]] * _QUIET_STEPS
        return list(map(AnnealStep, codes, noises, dithers))


def _field(words: Ints) -> float:
    return math.sqrt((words**2).sum() / max(len(words), 1)) or 1.0


def _levels(words: Ints) -> tuple[int, float, float]:
    """The dither's size, and the first and last gains, for cells with these words."""
    field = _field(words)
    size = min(max(round(_NOISE * field), 1), GREATEST_NOISE)
    most = saturating_gain(np.abs(words[:, :-1]).sum(axis=1) + size, np.abs(words[:, -1]))
    last = min(_LAST_GAIN * UNITY_GAIN / field, most)
    return size, last * _FIRST_GAIN / _LAST_GAIN, last


def program_for(problem: Problem, macro: Macro) -> MacroProgram:
    """Give each neuron a cell and each coupling a coupler, or refuse a problem that has more."""
    machine = macro.machine
    structure, needed, _ = require_holding(machine, problem)
    if not isinstance(structure, Quadratic):
        raise InputError("a macro's cells are spins, and this problem's are not; use opamp cells")
    cells = machine.cells_for(needed)
    if cells is None:
        raise _too_large(macro, f"the problem is a {needed.capacity}")
    couplings = np.zeros((machine.cells,) * 2)
    couplings[np.ix_(cells, cells)] = structure.couplings.toarray()
    values = np.zeros((machine.cells, macro.bias_slot + 1))
    values[cells, macro.bias_slot] = structure.fields
    closed = [wire for cell in cells.tolist() for wire in machine.enables(cell)]
    for cell, slot, source, join in machine.wiring():
        values[cell, slot], couplings[cell, source] = couplings[cell, source], 0
        closed += [join] if join and values[cell, slot] else []
    if couplings.any():
        raise _too_large(macro, f"the problem's {needed.capacity} wraps round at another size")
    switches = {
        pin.name: sum({1 << bit for name, bit in closed if name == pin.name})
        for pin in machine.switch_pins
    }
    scaled = values * _scale(values, macro)
    words = np.rint(scaled).astype(np.int64)
    zeroed = _zeroed(scaled, words)
    warnings = rounding_warnings(scaled, words, macro) + _weakness(words[cells])
    return MacroProgram(words, cells, switches, warnings, zeroed)


def _weakness(words: Ints) -> tuple[str, ...]:
    """A warning, if even the greatest gain leaves the cells' loop gain below 1."""
    loop_gain = _field(words) * GREATEST_GAIN / UNITY_GAIN
    warning = (
        f"the words are so small that the loop gain only reaches {loop_gain:.2g}, and the anneal "
        "may not settle on a good answer; raise --weight-bits"
    )
    return (warning,) * bool(loop_gain < 1 and words[:, :-1].any())


def _too_large(macro: Macro, fault: str) -> InputError:
    return InputError(
        f"{fault}, which does not fit {macro.machine} at once; "
        "use a machine that it fits, or page it through this one with `foveate cosim`"
    )


def _scale(values: Floats, macro: Macro) -> float:
    """The greatest that fits the words, or one down to half of that if it leaves none to round."""
    weight, bias = np.abs(values[:, :-1]).max(), np.abs(values[:, -1]).max()
    limits = [(macro.greatest_weight, weight), (macro.greatest_bias, bias)]
    code, largest = max(limits, key=lambda limit: limit[1] / limit[0])
    scales = [whole / float(largest or 1) for whole in range(code, code // 2, -1)]
    return next((scale for scale in scales if _is_whole(values * scale)), scales[0])


def _is_whole(scaled: Floats) -> bool:
    return bool(np.allclose(scaled, np.rint(scaled), rtol=0, atol=1e-6))


def rounding_warnings(scaled: Floats, words: Ints, macro: Macro) -> tuple[str, ...]:
    """One, unless the `words` are in proportion to the weights and biases that they stand for."""
    factor = (scaled * words).sum() / max((words**2).sum(), 1)
    if np.allclose(scaled, words * factor, rtol=0, atol=1e-6):
        return ()
    bits, worst = macro.weight_bits, np.abs(scaled - words).max()
    remedy = f"; --weight-bits goes up to {MOST_WEIGHT_BITS}" * (bits < MOST_WEIGHT_BITS)
    return (
        f"the weights and biases go beyond {bits}-bit words, so the array anneals a rounded "
        f"problem: they move by up to {worst:.2g} steps, where a weight has at most "
        f"{macro.greatest_weight}, and {_zeroed(scaled, words):.0%} of them become zero{remedy}",
    )


def _zeroed(scaled: Floats, words: Ints) -> float:
    return float(((words == 0) & (scaled != 0)).sum() / max(np.count_nonzero(scaled), 1))
