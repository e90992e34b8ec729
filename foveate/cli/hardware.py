"""The options of every command that builds a machine."""

from collections.abc import Callable
from typing import Any

import click

from foveate.cli.inputs import Command, dynamics_option, together
from foveate_model.machines.build import (
    ARRAYS,
    MEMORIES,
    usual_words,
)
from foveate_model.machines.crossbar import DEFAULT_NEURONS, LINKS_PER_NEURON
from foveate_model.machines.streaming import sparse
from foveate_model.machines.timing import Timing
from foveate_model.machines.torus import DEFAULT_MESH
from foveate_model.machines.words import Words


def _count(meaning: str, default: object) -> dict[str, Any]:
    return {"type": int, "metavar": "N", "help": f"{meaning}  [default: {default}]"}


def _by_array(word: str) -> str:
    return ", ".join(f"{getattr(usual_words(array, False), word)} if {array}" for array in ARRAYS)


_OPTIONS: dict[str, dict[str, Any]] = {
    "mesh": {
        "metavar": "WxH",
        "help": f"A torus's or a lattice's largest mesh.  [default: {DEFAULT_MESH}]",
    },
    "neurons": _count("A crossbar's or a sparse machine's most neurons.", DEFAULT_NEURONS),
    "links": _count(
        "Their most links, two a coupling.",
        f"{LINKS_PER_NEURON} a neuron; {sparse.LINKS_PER_NEURON} if sparse",
    ),
    "array": {
        "type": click.Choice(ARRAYS, case_sensitive=False),
        "help": "Pins for an analog array, or fixed-point neurons.",
    },
    "memory": {
        "type": click.Choice(MEMORIES, case_sensitive=False),
        "help": "Keep the problem in block RAM, or behind a port.  [default: internal]",
    },
    "membrane": {"is_flag": True, "default": None, "help": "Build the weak membrane's torus."},
    "weight_bits": _count("Width of a weight.", f"{Words.weight_bits} if paged; else by FILE"),
    "bias_bits": _count("Width of a lattice's biases, or 0 for none.", "by FILE"),
    "weight_range": {
        "type": float,
        "metavar": "R",
        "help": f"A weight's word spans ±R, a power of two.  [default: {Words.weight_range:g}]",
    },
    "state_bits": _count("Width of a state u, and of a bias.", _by_array("state_bits")),
    "output_bits": _count("Width of an output v.", Words.output_bits),
    "score_bits": _count("Width of a score.", _by_array("score_bits")),
    "tau_clocks": _count("Clocks in one τ of an analog array.", Timing.tau_clocks),
    "dead_clocks": _count("The gap between two phases or switches.", Timing.dead_clocks),
    "dac_clocks": _count("A DAC's settling time.", Timing.dac_clocks),
    "adc_clocks": _count("An ADC's latency.", Timing.adc_clocks),
    "converters": _count("DACs that load states, and as many ADCs.", Timing.converters),
}


hardware_options = together(
    *(click.option(f"--{name.replace('_', '-')}", **how) for name, how in _OPTIONS.items())
)
clocks_option = click.option(
    "--clocks", type=int, metavar="N", help="Run the longest schedule that fits so many clocks."
)


def describes_hardware(
    machines: str = "full, torus:WxH, crossbar:N, lattice:N or sparse:N", default: str | None = None
) -> Callable[[Command], Command]:
    """Add `--machine` and the options of `Design`. Those that are not given are None."""
    need: dict[str, Any] = {"default": default} if default else {"required": True}
    return together(
        click.option("--machine", metavar="M", help=f"{machines}.", show_default=True, **need),
        dynamics_option(),
        hardware_options,
    )
