"""Read the earlier result that `--init` names."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from foveate import records
from foveate.solver.results import SolveResult
from foveate_model import storage
from foveate_model.errors import InputError
from foveate_model.problem import Problem
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.segmentation import TwoLabel
from foveate_model.problems.spins import SpinInstance
from foveate_sim.paging.start import Start

_REMEDY = "name the result.json of a run made with -o"


def start_of(source: Any, problem: Problem) -> Start:
    """A run folder keeps its state and scores. A result saved alone has only its solution."""
    if isinstance(source, SolveResult):
        return source._end
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"init is {source!r:.60}; give a result of solve, or a result.json")
    path = Path(source)
    if path.is_dir():
        path /= records.RESULT
    try:
        solution = json.loads(path.read_bytes())["solution"]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}; {_REMEDY}") from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is not a result; {_REMEDY}") from None
    if path.name == records.RESULT and (path.parent / storage.RUN_FILE).exists():
        run = storage.load(path.parent)
        if "gain" in run:  # a circuit's folder has none
            states = run["problem"].network.by_name(run["state"])
            return Start(states, run["gain"], run.get("memory", {}))
    try:
        outputs = {name: _finite(v) for name, v in _outputs(solution, problem).items()}
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} has no solution to start this problem from; {_REMEDY}") from None
    variables = [x for x in problem.network.variables if x.name in outputs]
    return Start({x.name: x.state(outputs[x.name], gain=1.0) for x in variables}, gain=1.0)


def _outputs(solution: Any, problem: Problem) -> dict[str, Any]:
    match problem.instance:
        case SpinInstance() | TwoLabel():
            return {"s": 2 * _finite(solution) - 1}
        case Membrane():
            return {"f": solution["surface"], "lx": solution["lines_x"], "ly": solution["lines_y"]}
    return dict(solution)


def _finite(values: Any) -> Any:
    return np.asarray_chkfinite(np.asarray(values, dtype=np.float64))
