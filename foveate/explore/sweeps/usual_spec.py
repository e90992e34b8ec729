"""The sweep's file that stands in for one that the user has not written."""

import json
import re
from collections.abc import Mapping
from typing import Any

from foveate_model.machines import parse_machine
from foveate_model.machines.compatibility import require_fabric, require_holding, require_quadratic
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError, ToolError
from foveate_spice.tech.sky130.pdk import model_folders

# The most neurons on which each kind is tried, so that the sweep takes a few minutes.
# A problem that no quicker kind holds gets the slower one at any size.
_MOST_FOR_CIRCUIT, _MOST_FOR_PAGING, _MOST_FOR_MACRO = 128, 256, 64

_TEXT = """\
# The designs that Foveate tries unasked. To try others, copy this file to the folder where the
# sweep was started, from which it names the problem. Edit the copy, and sweep that.
problems = [{{{problem}}}]
machines = {machines}
cells = {cells}
dynamics = {dynamics}
chips = 20

[goal]
quality = 0.97
yield = 0.8
prefer = "smallest"

[fabric]
clock_mhz = "routed"

[devices]
resistor_mismatch = 0.01
opamp_offset = 0.001

[run]
sweeps = {sweeps}
"""


def usual_spec(file: str, reading: Mapping[str, Any], problem: Problem) -> str:
    """The text of a sweep of a few machines of each kind that can hold the problem."""
    if re.search(r"[\x7f\ud800-\udfff]", file):
        raise InputError(f"a sweep's TOML file cannot hold the name {file!a}; rename the file")
    size, is_quadratic = problem.network.size, _holds("crossbar:4", problem)
    is_mesh = _holds("torus:2x2", problem)
    paged = ["torus:2x2", "torus:4x4"] if is_mesh else ["crossbar:4", "crossbar:16"]
    streaming = ["lattice:8", "lattice:64"] if is_mesh else ["sparse:4", "sparse:64"]
    streaming = [machine for machine in streaming if _holds(machine, problem)]
    pages = (is_quadratic or is_mesh) and (size <= _MOST_FOR_PAGING or not streaming)
    has_macro = is_quadratic and size <= _MOST_FOR_MACRO and _has_pdk()
    if has_macro:
        paged = paged[:1]  # ngspice takes minutes on a larger macro
    machines = [*paged * pages, *streaming]
    has_circuit = size <= _MOST_FOR_CIRCUIT or not machines
    others = ["oscillator", "bifurcation"] * (has_circuit and is_quadratic) + ["cosm"] * is_mesh
    return _TEXT.format(
        problem=", ".join(f"{key} = {_toml(x)}" for key, x in {"file": file, **reading}.items()),
        machines=_toml([*machines, *["full"] * has_circuit]),
        cells=_toml(["opamp", *["sky130"] * has_macro]),
        dynamics=_toml(["hopfield", *others]),
        sweeps=_toml([4, 32] if pages or size <= _MOST_FOR_PAGING else [16, 128, 1024]),
    )


def _holds(name: str, problem: Problem) -> bool:
    try:
        if isinstance(machine := parse_machine(name), StreamingMachine):
            require_quadratic(machine, problem)
        else:
            require_holding(require_fabric(machine), problem)
    except InputError:
        return False
    return True


def _has_pdk() -> bool:
    try:
        model_folders()
    except ToolError:
        return False
    return True


def _toml(value: Any) -> str:
    """For text, numbers and lists of those, TOML is JSON."""
    return json.dumps(value, ensure_ascii=False, default=lambda array: array.tolist())
