"""The attention mechanisms, by name. `foveate_sim.paging.scene` describes their interface.

Each is a frozen dataclass that is called with a `Scene`. Its fields are numbers, which users set
as in `blocks:levels=2`. A machine lists the mechanisms that it runs.
"""

from dataclasses import fields
from typing import Any

from foveate_model.machines.compatibility import require_attention
from foveate_model.machines.machine import Machine
from foveate_model.support.errors import InputError
from foveate_model.support.settings import require_known
from foveate_sim.attention.blocks import Blocks
from foveate_sim.attention.cyclic import Cyclic
from foveate_sim.attention.orthogonal import Orthogonal
from foveate_sim.attention.queue import PriorityQueue
from foveate_sim.attention.rolling import Rolling
from foveate_sim.attention.spreading import Spreading
from foveate_sim.attention.synergy import Synergy
from foveate_sim.paging.scene import Attention

MECHANISMS: dict[str, Any] = {
    "queue": PriorityQueue,
    "blocks": Blocks,
    "synergy": Synergy,
    "rolling": Rolling,
    "spreading": Spreading,
    "orthogonal": Orthogonal,
    "cyclic": Cyclic,
}


def choose_attention(choice: str | Attention, machine: Machine) -> Attention:
    """The mechanism that `NAME` or `NAME:option=value,…` stands for, or the user's own."""
    if callable(choice):
        return choice
    name, _, options = (part.strip() for part in str(choice).lower().partition(":"))
    require_known("attention", [name], MECHANISMS)
    mechanism = MECHANISMS[name]
    require_attention(machine, name)
    settings = (_setting(name, text) for text in options.split(",") if text.strip())
    chosen: Attention = mechanism(**dict(settings))
    return chosen


def _setting(name: str, text: str) -> tuple[str, float]:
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
