"""What the benches of the boundary logic and of the whole fabric share."""

import random
from dataclasses import asdict, replace

from foveate_model.machine import Machine, Mesh, Timing, Words


def torus(size, mesh, periodic="", *, score_bits=16, **timing):
    return replace(
        Machine.parse(f"torus:{size}"),
        mesh=Mesh.parse(mesh, periodic),
        words=Words(score_bits=score_bits),
        timing=Timing(**timing),
    )


def random_origin(machine, window):
    """On each axis: stay, roll a step, go to an edge, or jump to any word, on the mesh or off."""
    return tuple(
        random.choice(
            [
                here,
                here,
                (here + 1) % axis.neurons,
                (here - 1) % axis.neurons,
                random.choice([0, axis.neurons - 1]),
                random.getrandbits(axis.neuron_bits),
            ]
        )
        for axis, here in zip(machine.axes, window.origin, strict=True)
    )


def origin_pins(window):
    return {"window_x": window.origin[0], "window_y": window.origin[1]}


def switch_pins(window, prefix=""):
    return {prefix + name: mask for name, mask in asdict(window.switches).items()}


def swap_pins(swap):
    pins = {"swap_evict": swap.old is not None}
    pins["swap_column"], pins["swap_row"] = swap.cell
    pins["swap_new_x"], pins["swap_new_y"] = swap.new
    if swap.old is not None:
        pins["swap_old_x"], pins["swap_old_y"] = swap.old
    return pins
