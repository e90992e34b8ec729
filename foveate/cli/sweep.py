"""`foveate sweep`: which machine to build."""

from pathlib import Path
from typing import Any

import click

from foveate.cli.inputs import reading_options
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show


@click.command()
@click.argument("spec", metavar="SPEC.toml|FILE", type=click.Path(path_type=Path))
@reading_options
@click.option("--workers", type=int, metavar="N", help="Local processes.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option(
    "--confirm",
    default=4,
    metavar="VISITS",
    show_default=True,
    help="Co-simulate the choice for so many, or not at all with 0.",
)
@folder_option(default="build/sweep")
@json_option
def sweep(spec: Path, as_json: bool, **options: Any) -> None:
    """Run many designs on the simulator, and build the one that best meets your goal.

    Given a problem's FILE, it tries a few machines of each kind.
    The same command resumes a sweep that was stopped, and extends one whose file has grown.
    """
    from foveate.explore.sweeps import run

    with progress_bars() as progress:
        result = run.sweep(spec, progress=progress, **options)
    show(result, as_json)
    if result.choice is None or result.fails_a_check:
        raise SystemExit(NOT_MET)
