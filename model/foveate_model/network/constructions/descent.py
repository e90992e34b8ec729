"""Clocked forms of classical descent: Miranker and Mjolsness, Part II, §2.1."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foveate_model.language import graph
from foveate_model.language.calculus import grad
from foveate_model.language.expr import (
    DEFAULT_DURATION,
    DEFAULT_POLL,
    Clocked,
    Expr,
    clocked,
    phase,
)
from foveate_model.language.neurons import linear
from foveate_model.language.operations import Output
from foveate_model.support.errors import InputError

Block = Expr | Sequence[Expr]


def blocks(
    energy: Expr,
    parts: Sequence[Block] | Mapping[str, Block] | None = None,
    *,
    duration: float = DEFAULT_DURATION,
    settle: float | None = None,
    poll: float = DEFAULT_POLL,
) -> Clocked:
    """Block coordinate descent (eqs. 3 and 20): each block relaxes while the others are held.

    A block is a variable, a gated one such as `x.when(mask)`, or a list of them. A mapping names
    the phases. With no `parts`, a graph colouring finds blocks within which no neurons interact.
    With `settle`, the phases are self-timed.
    """
    if parts is None:
        from foveate_model.network.constructions import colouring  # networkx loads slowly

        parts = colouring.colour_blocks(energy)
    named = parts.items() if isinstance(parts, Mapping) else [(None, part) for part in parts]
    phases = [
        phase(_free_only(energy, part), name, duration=duration, settle=settle, poll=poll)
        for name, part in named
    ]
    return clocked(*phases, energy=energy)


def _free_only(energy: Expr, block: Block) -> Expr:
    members = [block] if isinstance(block, Expr) else block
    uses = {graph.require_free(energy, use, "a block"): use for use in members}
    free = {x: Expr(Output(x), (), x.shape) for x in graph.free_in(energy)}
    return energy.subs({x: uses.get(variable, x.held) for variable, x in free.items()})


def line_minimization(energy: Expr, x: Expr, *, duration: float = DEFAULT_DURATION) -> Clocked:
    """Steepest descent with an analog line search (eq. 18), over the linear variable x."""
    variable = graph.require_free(energy, x, "line minimisation")
    if variable.kind != "linear":
        raise InputError(f"line minimisation copies {x}, so make it linear, not {variable.kind}")
    s = linear("s", noisy=False)
    old = linear(f"{variable.name}_old", x.shape, noisy=False)
    w = linear("w", x.shape, noisy=False)
    energy = _free_only(energy, x)
    start = (s**2 + ((old - x.held) ** 2).sum() + ((w - grad(energy, x).held) ** 2).sum()) / 2
    return clocked(
        phase(start, "find the gradient", duration=duration),
        phase(energy.subs({x: x.held + s * w.held}), "search the line", duration=duration),
        phase(((x - (old + s * w).held) ** 2).sum() / 2, "update", duration=duration),
        energy=energy,
    )


def projection(
    energy: Expr,
    layers: Sequence[tuple[Expr, Any]],
    *,
    duration: float = DEFAULT_DURATION,
    relax_duration: float = 1.0,
) -> Clocked:
    """A feed-forward network as constraints on a relaxation (eqs. 22–24).

    Each layer is a variable and its input, such as `(h, T @ x + b)`. A cycle sets each layer in
    turn to g(input), and then relaxes `energy` for a short while.
    """
    phases = []
    for v, drive in layers:
        variable = graph.variable_of(v, "a layer")
        objective = -(v * (drive.held if isinstance(drive, Expr) else np.asarray(drive))).sum()
        if not variable.leaks:
            objective += (v**2).sum() / 2
        phases.append(phase(objective, f"project {variable.name}", duration=duration))
    return clocked(*phases, phase(energy, "relax", duration=relax_duration), energy=energy)
