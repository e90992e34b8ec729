"""The attention mechanisms, by name. `mechanism.py` has their interface."""

from foveate_model.machines.compatibility import require_attention
from foveate_model.machines.machine import Machine
from foveate_model.support.options import parse_part
from foveate_sim.attention.blocks import Blocks
from foveate_sim.attention.cyclic import Cyclic
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.attention.orthogonal import Orthogonal
from foveate_sim.attention.queue import PriorityQueue
from foveate_sim.attention.rolling import Rolling
from foveate_sim.attention.spreading import Spreading
from foveate_sim.attention.synergy import Synergy
from foveate_sim.paging.scene import Attention

MECHANISMS: dict[str, type[Mechanism]] = {
    mechanism.name: mechanism
    for mechanism in (PriorityQueue, Blocks, Synergy, Rolling, Spreading, Orthogonal, Cyclic)
}


def parse_attention(text: str) -> Mechanism:
    """The mechanism that `NAME` or `NAME:option=value,…` stands for."""
    return parse_part(text, MECHANISMS)


def choose_attention(choice: str | Attention | None, machine: Machine) -> Attention:
    """The user's own function, or a mechanism that the machine serves: by default its first."""
    if callable(choice):
        return choice
    mechanism = parse_attention(machine.attentions[0] if choice is None else choice)
    require_attention(machine, mechanism.name)
    return mechanism
