"""A checkpoint: the state in which a run ended, from which a run on an edited problem starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foveate_model.network.network import Network
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats


@dataclass(frozen=True)
class Checkpoint:
    """The `states` of the variables, by name, at a `gain`; and a fabric's cached scores."""

    states: Mapping[str, Floats]
    gain: float
    memory: Mapping[str, Any] = field(default_factory=dict)

    def state(self, network: Network, gain: float) -> Floats:
        """The state that gives the same outputs at another gain."""
        u = np.empty(network.size)
        for x, place in network.slices.items():
            earlier = self.states.get(x.name)
            if earlier is None or earlier.shape != x.shape:
                found = f"no {x.name}" if earlier is None else f"one of shape {earlier.shape}"
                raise InputError(
                    f"this problem has {x.name} of shape {x.shape}, and the run to resume has "
                    f"{found}; resume a run of the same size"
                )
            u[place] = earlier.ravel() * x.own_gain(self.gain) / x.own_gain(gain)
        return u
