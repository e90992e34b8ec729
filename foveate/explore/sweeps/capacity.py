"""The capacity and words with which one machine holds all of a sweep's problems."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foveate.build.design import Design, capacity_options
from foveate_model.machines.build import usual_words
from foveate_model.machines.machine import Machine
from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import weight_range_for
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError


def options_to_hold(
    mappings: Sequence[MachineMapping], array: str, options: Mapping[str, Any]
) -> dict[str, Any]:
    """The options of a fabric that just holds all the problems, and their heaviest weight.

    They are part of a sweep's stored hashes.
    """
    has_lines = any(mapping.line_process for mapping in mappings)
    if has_lines and not all(mapping.line_process for mapping in mappings):
        raise InputError("a torus for the weak membrane runs nothing else; sweep those apart")
    room: dict[str, Any] = {"membrane": True} if has_lines else {}
    room |= capacity_options([mapping.machine for mapping in mappings])
    room["weight_bits"] = options.get("weight_bits", usual_words(array, has_lines).weight_bits)
    if not has_lines:
        heaviest = max(float(np.abs(mapping.couplings.data).max(initial=0)) for mapping in mappings)
        room["weight_range"] = weight_range_for(heaviest, room["weight_bits"])
    return room


def options_to_stream(
    machine: Machine, problems: Sequence[Problem], options: Mapping[str, Any]
) -> dict[str, Any]:
    """The `options` of a streaming machine, with the capacity and words that all problems need."""

    def needs(**more: Any) -> list[Any]:
        return [Design(str(machine), problem=x, **{**options, **more}).hardware for x in problems]

    # A bias's width depends on the weights', so that is settled first.
    built = needs(weight_bits=max(x.weight_bits for x in needs()))
    room = {name: max(x.keywords[name] for x in built) for name in built[0].keywords}
    return {**room, **(capacity_options(built) if built[0].mesh else {}), **options}
