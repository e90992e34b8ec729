"""The phases whose outputs are restored to k winners, and the gates that those decide."""

from dataclasses import dataclass

import numpy as np

from foveate_model.language.operations import Named, Reading, Reshape
from foveate_model.language.variable import Variable
from foveate_model.machines.sequencing.gates import Gate, gates
from foveate_model.network.network import Network, Stage
from foveate_model.support.errors import InputError

MAX_CHANNELS = 4096
MAX_WINNERS = 256
MAX_ENABLES = 5000


@dataclass(frozen=True)
class KwtaRound:
    """After its phase, the `k` greatest outputs of a variable win."""

    variable: Variable
    channels: range
    k: int

    @property
    def mask(self) -> int:
        """Its bits among the winners'."""
        return (1 << self.channels.stop) - (1 << self.channels.start)


class Restoration:
    """A network's kWTA rounds, and the gates that their winners decide.

    Each neuron of a round has a channel: its number at the ADC, and its winner bit. `enables`
    are the gates that those bits decide, and `latches` those left to the circuit.
    """

    def __init__(self, network: Network) -> None:
        self.channels: dict[Variable, range] = {}
        self.kwta_rounds: dict[Stage, KwtaRound] = {}
        self.width = 0
        for stage in network.stages:
            if stage.phase.winners is not None:
                self._add_kwta_round(stage, *_counted(stage))
        self.enables: list[Gate] = []
        self.latches: list[Gate] = []
        for stage, stale in self._stale(network).items():
            restored = {x: channels for x, channels in self.channels.items() if x not in stale}
            for gate in gates(stage, restored):
                (self.latches if gate.logic is None else self.enables).append(gate)
        if len(self.enables) > MAX_ENABLES:
            raise InputError(
                f"the winners decide {len(self.enables):,} gates, and a sequencer has at most "
                f"{MAX_ENABLES:,}; gate the neurons in blocks, or use a paged machine"
            )

    @property
    def most_winners(self) -> int:
        """The size of the one kWTA that serves every round."""
        return max([1, *(kwta_round.k for kwta_round in self.kwta_rounds.values())])

    @property
    def first_winners(self) -> int:
        """The bits until a variable's first round: those of the neurons that start above ½."""
        return sum(
            1 << channels[entry]
            for x, channels in self.channels.items()
            for entry in np.flatnonzero(np.broadcast_to(x.initial, x.shape) > 0.5)
        )

    def _add_kwta_round(self, stage: Stage, variable: Variable, k: int) -> None:
        if variable not in self.channels:
            self.channels[variable] = range(self.width, self.width + variable.size)
            self.width += variable.size
        if self.width > MAX_CHANNELS:
            raise InputError(
                f"{stage}: winners are counted among {self.width:,} neurons in all, and a "
                f"sequencer reads at most {MAX_CHANNELS:,}; count blocks, or use a paged machine"
            )
        self.kwta_rounds[stage] = KwtaRound(variable, self.channels[variable], k)

    def _stale(self, network: Network) -> dict[Stage, set[Variable]]:
        """For each phase, the variables that may have moved since their winners were counted."""
        stale: dict[Stage, set[Variable]] = {stage: set() for stage in network.stages}
        moved: set[Variable] = set()
        for stage in network.cycle * 2:  # the second cycle starts as all later ones do
            stale[stage] |= moved
            moved.update(motion.variable for motion in stage.motions)
            if stage in self.kwta_rounds:
                moved.discard(self.kwta_rounds[stage].variable)
        return stale


def _counted(stage: Stage) -> tuple[Variable, int]:
    assert stage.phase.winners is not None
    node, k = stage.phase.winners
    while isinstance(node.operation, Reshape | Named):
        node = node.operands[0]
    reading = node.operation
    if not isinstance(reading, Reading) or reading.held or reading.state or not node.size:
        raise InputError(
            f"{stage} counts winners in {stage.phase.winners[0]!r:.60}, which has no node for "
            "an ADC to read; count those of a whole variable"
        )
    if k > (most := min(node.size, MAX_WINNERS)):
        raise InputError(
            f"{stage} asks for {k} winners of {node.size} neurons, and a sequencer can restore "
            f"at most {most}; ask for fewer"
        )
    return reading.variable, k
