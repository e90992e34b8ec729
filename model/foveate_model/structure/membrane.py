"""The weak membrane: a surface on a mesh, with a binary line neuron on each link."""

from dataclasses import dataclass

import numpy as np

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.language.operations import Apply, Gain, Reading
from foveate_model.language.variable import Variable
from foveate_model.network.network import Network
from foveate_model.network.noise import Noise
from foveate_model.structure.requirements import Unrecognised, common_gradients, require_annealed
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False)
class WeakMembrane:
    """The objective is `weight`·[Σ(f − d)² + λΣ(fᵢ − fⱼ)²(1 − lᵢⱼ) + μΣlᵢⱼ] + a constant.

    `data` is d, `stiffness` is λ and `line_cost` is μ. `lines` holds the variable that lies across
    each axis of the `surface` f; an axis one pixel long has none.
    """

    surface: Variable
    lines: dict[int, Variable]
    data: Floats
    stiffness: float
    line_cost: float
    weight: float

    def gradients(self, outputs: dict[str, Floats]) -> dict[Variable, Floats]:
        f = outputs[self.surface.name]
        found = {self.surface: 2 * (f - self.data)}
        for axis, line in self.lines.items():
            steps = np.diff(f, axis=axis)
            tension = 2 * self.stiffness * steps * (1 - outputs[line.name])
            found[self.surface] -= np.diff(tension, axis=axis, prepend=0, append=0)
            found[line] = self.line_cost - self.stiffness * steps**2
        return {variable: self.weight * gradient for variable, gradient in found.items()}


def weak_membrane(network: Network) -> WeakMembrane:
    """Read the constants off the gradients, then compare the two polynomials at a random point."""
    surface, lines = _variables(network)
    gradients = common_gradients(network)
    if any(map(_is_non_polynomial, graph.walk(gradients.values()))):
        raise Unrecognised("it is not a polynomial in the outputs")
    program = graph.Program(list(gradients.values()))

    def gradients_at(outputs: dict[str, Floats]) -> dict[Variable, Floats]:
        values = program(lambda reading: outputs[reading.variable.name], 1.0)
        return dict(zip(gradients, values, strict=True))

    at_one = gradients_at(network.by_name(np.ones(network.size)))[surface]
    at_zero = gradients_at(network.by_name(np.zeros(network.size)))
    weight = float(np.mean(at_one - at_zero[surface])) / 2
    del at_one  # the next evaluation is the peak of a large image's memory
    point = network.by_name(Noise(seed=0).sample(network.size, slot=0))
    at_point, f = gradients_at(point), point[surface.name]
    if weight > 0:
        stiffness = line_cost = 0.0
        for axis, line in lines.items():
            line_cost = float(at_zero[line].mean()) / weight
            stretch = weight * np.sum(np.diff(f, axis=axis) ** 2)
            stiffness = float(np.sum(at_zero[line] - at_point[line]) / stretch)
        data = -at_zero[surface] / (2 * weight)
        membrane = WeakMembrane(surface, lines, data, stiffness, line_cost, weight)
        expected = membrane.gradients(point)
        if min(stiffness, line_cost) >= 0 and all(
            np.abs(at_point[x] - expected[x]).max() <= 1e-9 * np.abs(expected[x]).max()
            for x in gradients
        ):
            return membrane
    raise Unrecognised(f"{surface.name} is linear, and is not the surface of a weak membrane")


def _variables(network: Network) -> tuple[Variable, dict[int, Variable]]:
    surface = next(variable for variable in network.variables if variable.kind == "linear")
    others = {x.shape: x for x in network.variables if x is not surface}
    if len(surface.shape) == 2 and surface.size:
        height, width = surface.shape
        shapes = enumerate([(height - 1, width), (height, width - 1)])
        lines = {axis: others[shape] for axis, shape in shapes if shape in others and all(shape)}
        if len(lines) == len(network.variables) - 1 == (height > 1) + (width > 1):
            for line in lines.values():
                require_annealed(line, "binary")
            return surface, lines
    raise Unrecognised(f"{surface.name} is linear, and is not the surface of a weak membrane")


def _is_non_polynomial(x: Expr) -> bool:
    operation = x.operation
    return isinstance(operation, Apply | Gain) or (
        isinstance(operation, Reading) and operation.state
    )
