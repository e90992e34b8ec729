"""Read the earlier result that `--init` names."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from foveate.runs import records
from foveate.solver.results import SolveResult
from foveate_model import storage
from foveate_model.problems.problem import HOPFIELD, Problem
from foveate_model.support.errors import InputError
from foveate_sim.paging.checkpoint import Checkpoint

_REMEDY = "name the result.json of a run made with -o"


def read_checkpoint(source: Any, problem: Problem) -> Checkpoint:
    """A run folder keeps its state and scores. A result saved alone has only its solution."""
    if isinstance(source, SolveResult):
        has_own_neurons = source.dynamics == HOPFIELD or source.stepper == "coarse"
        if has_own_neurons and _is_in_order(source.solution, problem):
            return source._end
        return _from_solution("init", source.solution, problem)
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
    has_run = path.name == records.RESULT and (path.parent / storage.RUN_FILE).exists()
    if has_run and _is_in_order(solution, problem):
        run = storage.load(path.parent)
        # A circuit's folder has no gain, and another dynamics' network has other neurons.
        if "gain" in run and run["problem"].readout is None:
            states = run["problem"].network.by_name(run["state"])
            return Checkpoint(states, run["gain"], run.get("memory", {}))
    return _from_solution(str(path), solution, problem)


def _is_in_order(solution: Any, problem: Problem) -> bool:
    """Named variables are numbered as they first appear, which an edit may change."""
    names = getattr(problem.instance, "names", None)
    return not (names and isinstance(solution, dict)) or [*map(str, solution)] == [*map(str, names)]


def _from_solution(source: str, solution: Any, problem: Problem) -> Checkpoint:
    try:
        given = dict(solution) if problem.instance is None else problem.instance.encode(solution)
        outputs = {name: _finite(v) for name, v in given.items()}
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{source} has no solution to start this problem from; {_REMEDY}"
        ) from None
    variables = [x for x in problem.network.variables if x.name in outputs]
    return Checkpoint({x.name: x.state(outputs[x.name], gain=1.0) for x in variables}, gain=1.0)


def _finite(values: Any) -> Any:
    return np.asarray_chkfinite(np.asarray(values, dtype=np.float64))
