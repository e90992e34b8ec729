"""`foveate solve`: run a problem's network on the behavioural simulator."""

from typing import Any

import click

from foveate.cli.inputs import reads_problem
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show


@click.command()
@reads_problem
@folder_option(default=None)
@json_option
def solve(problem: Any, as_json: bool, **options: Any) -> None:
    """Solve FILE, or script.py:name, on the behavioural simulator."""
    from foveate import solving

    with progress_bars() as progress:
        result = solving.solve(problem, progress=progress, **options)
    show(result, as_json)
    if not result.feasible:
        raise SystemExit(NOT_MET)
