"""Compile an optimisation problem into analog hardware that solves it.

`__init__.pyi` lists the names. Each loads on first use, so that the command line starts at once.
"""

import ast
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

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

_MODULE_OF = {
    alias.name: str(line.module)
    for line in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(line, ast.ImportFrom)
    for alias in line.names
}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'foveate' has no attribute {name!r}")
    if _MODULE_OF[name] == __name__:
        return import_module(f"{__name__}.{name}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
