"""Problems from files."""

import os
from collections.abc import Sequence
from typing import Any

from foveate import scripts
from foveate_model.formats.reading import ReadOptions, read_instance
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError


def read(
    source: str | os.PathLike[str],
    *,
    format: str | None = None,
    maximize: bool = False,
    means: tuple[float, float] | None = None,
    smoothness: float | None = None,
    image_model: str | None = None,
    line_cost: float | None = None,
    columns: str | Sequence[str] | None = None,
    colours: int | None = None,
) -> Problem:
    """The problem in a file, with its network and schedule. `script.py:name` runs the script."""
    return formulate(
        load(
            os.fspath(source),
            format=format,
            maximize=maximize,
            means=means,
            smoothness=smoothness,
            image_model=image_model,
            line_cost=line_cost,
            columns=columns,
            colours=colours,
        )
    )


def load(source: str, **options: Any) -> Solvable:
    """What the file holds. Building its network is left to the run, which counts the time."""
    if not scripts.is_script(source):
        return read_instance(source, ReadOptions(**options))
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} does not apply to a script; drop it")
    return scripts.load(source)
