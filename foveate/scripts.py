"""Problems that users write in Python, named as `script.py:name`."""

import re
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from foveate_model.language.expr import Clocked, Expr
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.latent import LatentNetwork
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import FoveateError, InputError

_SCRIPT = re.compile(r"(?P<path>.*\.py)(?::(?P<name>[^:/\\]*))?", re.DOTALL | re.IGNORECASE)


def is_script(source: str) -> bool:
    return _SCRIPT.fullmatch(source) is not None


def load(source: str) -> Solvable:
    """Run the script, and take what it names: an objective, or a function that returns one."""
    parts = _SCRIPT.fullmatch(source)
    if parts is None or not Path(parts["path"]).is_file():
        raise InputError(f"{source}: there is no such script; check the path")
    path, name = parts["path"], parts["name"]
    # As when Python runs it, the script can import its neighbours.
    sys.path.insert(0, folder := str(Path(path).resolve().parent))
    try:
        # What it prints must not spoil the JSON on standard output.
        with redirect_stdout(sys.stderr):
            names = runpy.run_path(path)
            value = names.get(name)
            value = value() if callable(value) else value
    except (Exception, SystemExit) as error:
        raise InputError(_explained(path, error)) from error
    finally:
        sys.path.remove(folder)
    if not isinstance(value, Solvable):
        found = [
            key
            for key, item in names.items()
            if isinstance(item, Problem | Clocked | LatentNetwork)
        ]
        found = found or [key for key, x in names.items() if isinstance(x, Expr) and not x.shape]
        remedy = " or ".join(f"{path}:{key}" for key in found) or f"{path}:name, and define it"
        fault = (
            f"{name} is not a problem or an objective there" if name else "no objective is named"
        )
        raise InputError(f"{path}: {fault}; write {remedy}")
    return value


def _explained(path: str, error: BaseException) -> str:
    lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == path]
    where = f"{path}, line {lines[-1]}" if lines else path
    kind = "" if isinstance(error, FoveateError) else f"{type(error).__name__}: "
    return f"{where}: {kind}{error}"
