"""The attention mechanisms, by name. `mechanism.py` has their interface."""

from dataclasses import fields

from foveate_model.machines.compatibility import require_attention
from foveate_model.machines.machine import Machine
from foveate_model.support.errors import InputError
from foveate_model.support.settings import require_known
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
    name, _, options = (part.strip() for part in str(text).lower().partition(":"))
    require_known("attention", [name], MECHANISMS)
    return MECHANISMS[name](**dict(_option(name, x) for x in options.split(",") if x.strip()))


def choose_attention(choice: str | Attention | None, machine: Machine) -> Attention:
    """The user's own function, or a mechanism that the machine serves: by default its first."""
    if callable(choice):
        return choice
    mechanism = parse_attention(machine.attentions[0] if choice is None else choice)
    require_attention(machine, mechanism.name)
    return mechanism


def _option(name: str, text: str) -> tuple[str, float]:
    key, _, value = (part.strip() for part in text.partition("="))
    known = [field.name for field in fields(MECHANISMS[name])]
    if key not in known:
        remedy = f"give {' or '.join(known)}" if known else "it takes none"
        raise InputError(f"{name} attention has no option {key!r:.60}; {remedy}")
    try:
        number = float(value)
    except ValueError:
        raise InputError(f"{name} attention's {key} is {value!r:.60}; give a number") from None
    return key, int(number) if number.is_integer() and abs(number) < 2**53 else number
