"""Compile an optimisation problem into analog hardware that solves it.

Each name loads on first use, so that the command line starts at once.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

_SYSTEMS = (
    "Foveate is supported on Linux; macOS is untested, and on Windows it needs WSL 2, "
    "which is untested too."
)


def _refuse_the_system() -> NoReturn:
    """The command imports this package before it can catch anything, so the hook stands in."""
    refusal, usual_hook = ImportError(_SYSTEMS, name=__name__), sys.excepthook

    def hook(kind: Any, error: BaseException, traceback: Any) -> None:
        if error is refusal and not hasattr(sys, "ps1"):
            print(f"Error: {_SYSTEMS}", file=sys.stderr)
            sys.exit(2)
        usual_hook(kind, error, traceback)

    sys.excepthook = hook
    raise refusal


if sys.platform == "win32":
    _refuse_the_system()

if TYPE_CHECKING:
    from foveate import hdl, spice
    from foveate.explore.sweeps.run import sweep
    from foveate.explore.yields import chip_yield
    from foveate.problems import (
        bisection_tree,
        ising,
        matching,
        maxcut,
        membrane,
        qap,
        qubo,
        segmentation,
        tsp,
    )
    from foveate.reading import read
    from foveate.reporting.report import report
    from foveate.solver.solving import solve
    from foveate.solver.tuning import tune
    from foveate_model.devices.description import Devices
    from foveate_model.language.calculus import grad, score
    from foveate_model.language.expr import clocked, phase
    from foveate_model.language.neurons import binary, exponential, linear, multiplier, spin
    from foveate_model.network.constructions.attention import (
        k_winners,
        rate_attention,
        three_phase_attention,
    )
    from foveate_model.network.constructions.descent import blocks, line_minimization, projection
    from foveate_model.network.constructions.windows import rolling_attention
    from foveate_model.network.schedule import Schedule
    from foveate_model.problems.problem import Problem
    from foveate_model.support.errors import FoveateError, InputError, ToolError

__all__ = [
    "Devices",
    "FoveateError",
    "InputError",
    "Problem",
    "Schedule",
    "ToolError",
    "binary",
    "bisection_tree",
    "blocks",
    "chip_yield",
    "clocked",
    "exponential",
    "grad",
    "hdl",
    "ising",
    "k_winners",
    "line_minimization",
    "linear",
    "matching",
    "maxcut",
    "membrane",
    "multiplier",
    "phase",
    "projection",
    "qap",
    "qubo",
    "rate_attention",
    "read",
    "report",
    "rolling_attention",
    "score",
    "segmentation",
    "solve",
    "spice",
    "spin",
    "sweep",
    "three_phase_attention",
    "tsp",
    "tune",
]

_HOMES = (
    "foveate_model.support.errors",
    "foveate_model.devices.description",
    "foveate_model.network.schedule",
    "foveate_model.problems.problem",
    "foveate_model.language.neurons",
    "foveate_model.language.calculus",
    "foveate_model.language.expr",
    "foveate_model.network.constructions.descent",
    "foveate_model.network.constructions.attention",
    "foveate_model.network.constructions.windows",
    "foveate.problems",
    "foveate.reading",
    "foveate.solver.solving",
    "foveate.solver.tuning",
    "foveate.explore.yields",
    "foveate.explore.sweeps.run",
    "foveate.reporting.report",
)


def __getattr__(name: str) -> Any:
    if name in ("hdl", "spice"):
        return import_module(f"foveate.{name}")
    if name in __all__:
        for module in map(import_module, _HOMES):
            if getattr(vars(module).get(name), "__module__", None) == module.__name__:
                return vars(module)[name]
    raise AttributeError(f"module 'foveate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
