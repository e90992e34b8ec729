"""Image segmentation as networks on the mesh of pixels."""

import numpy as np
from scipy.sparse import csr_array, diags_array, kronsum

from foveate_model.language.neurons import binary, linear
from foveate_model.network.constructions.descent import blocks
from foveate_model.network.schedule import Schedule
from foveate_model.problems.formulations.spins import two_phases
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.problem import Problem
from foveate_model.problems.segmentation import TwoLabel


def two_label(instance: TwoLabel) -> Problem:
    dark, light = instance.means
    fields = ((instance.image - light) ** 2 - (instance.image - dark) ** 2) / 2
    link = instance.smoothness / 2
    # Four links weigh 1 together, unless the data outweigh them.
    unit = max(4 * link, np.sqrt(np.mean(fields**2)) if fields.size else 0.0) or 1.0
    objective = two_phases(-link / unit * neighbours(*fields.shape), fields / unit, duration=2.0)
    schedule = Schedule(cycles=8, gain=(1, 7))
    return Problem(objective, schedule, instance=instance)


def neighbours(height: int, width: int) -> csr_array:
    def path(n: int) -> csr_array:
        return csr_array(diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n)))

    return csr_array(kronsum(path(width), path(height), format="csr"))


def weak_membrane(instance: Membrane) -> Problem:
    """The surface and the lines relax in turn, while a rising gain makes the lines binary."""
    data, stiffness = instance.image, instance.smoothness
    f = linear("f", data.shape, initial=data, tau=1 + 4 * stiffness)
    energy = ((f - data) ** 2).sum()
    lines = []
    for name, axis in (("lx", 1), ("ly", 0)):
        steps = f.diff(axis)
        if steps.size:
            lines.append(line := binary(name, steps.shape))
            energy += (stiffness * steps**2 * (1 - line) + instance.line_cost * line).sum()
    parts = {"surface": [f]} | ({"lines": lines} if lines else {})
    unit = instance.line_cost or 1.0
    schedule = Schedule(cycles=12, gain=(0.5 / unit, 10 / unit))
    return Problem(blocks(energy, parts, duration=2.0), schedule, instance=instance)
