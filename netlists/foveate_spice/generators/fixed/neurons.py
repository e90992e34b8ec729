"""The neurons of a block diagram, named after the user's variables and scaled by a trial run."""

from collections.abc import Mapping, Sequence

import numpy as np

from foveate_model.language.variable import Variable
from foveate_model.network.network import Network, Stretch
from foveate_model.network.noise import LARGEST_SAMPLE
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats
from foveate_spice.ir.diagram import Neuron, Wire, scale_for
from foveate_spice.ir.names import indexed, stems

# A state that never leaves zero is still judged against some swing.
_LEAST_PEAK = 1e-3


def make_neurons(
    network: Network, trial: Sequence[Stretch], rail: float, least_scales: Mapping[Variable, float]
) -> tuple[list[Neuron], Floats]:
    """The neurons, and the full swings of their states and of their outputs, as two rows."""
    noise_peak = LARGEST_SAMPLE * max(stretch.interval.noise for stretch in trial)
    neurons = []
    swings = np.empty((2, network.size))
    for variable, stem in zip(
        network.variables, stems(x.name for x in network.variables), strict=True
    ):
        place = network.slices[variable]
        state_peak, output_peak = _peaks(variable, place, trial)
        state_scale = max(scale_for(state_peak, rail), least_scales.get(variable, 0.0))
        if variable.limit is not None:
            state_scale = variable.limit / rail
        span = variable.potential.high - variable.potential.low
        output_scale = scale_for(1.0 if variable.is_sigmoid else output_peak, rail)
        swings[:, place] = [[2 * state_peak], [span if variable.is_sigmoid else 2 * output_peak]]

        taus = variable.taus.tolist()
        for element, index in enumerate(np.ndindex(variable.shape)):
            name, label = indexed(stem, *index), variable.label(element)
            state = Wire(f"{name}_u", state_scale, label)
            output = Wire(f"{name}_v", output_scale, label) if variable.leaks else state
            # The integrator inverts, so noise of the opposite sign needs no inverter.
            noise = Wire(f"{name}_noise", -scale_for(noise_peak, rail), f"the noise of {label}")
            injected = noise if variable.noisy and noise_peak > 0 else None
            neurons.append(Neuron(name, variable, taus[element], state, output, injected))
    return neurons, swings


def _peaks(variable: Variable, place: slice, trial: Sequence[Stretch]) -> tuple[float, float]:
    """The largest |u| and |v| in the whole variable: a circuit may favour other neurons."""
    state_peak = output_peak = _LEAST_PEAK
    for stretch in trial:
        u = stretch.states[:, place]
        state_peak = max(state_peak, np.abs(u).max(initial=0))
        output_peak = max(
            output_peak, np.abs(variable.output(u, stretch.interval.gain)).max(initial=0)
        )
        if variable.limit is not None and np.any(np.abs(u) > variable.limit):
            neuron = variable.label(int(np.abs(u).max(axis=0).argmax()))
            raise InputError(
                f"{stretch.interval}: the state of {neuron} reaches {state_peak:.3g}, and its "
                f"limit of {variable.limit:g} lies on the rails; raise the limit, or leave it out"
            )
    return float(state_peak), float(output_peak)
