"""`foveate sweep`: which machine to build."""

from pathlib import Path
from typing import Any

import click

from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show


@click.command()
@click.argument("spec", metavar="SPEC.toml", type=click.Path(path_type=Path))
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
    """Run many designs on the simulator, and build the smallest that meets your goal.

    The same command resumes a sweep that was stopped, and extends one whose file has grown.
    """
    from foveate.explore.sweeps import run

    with progress_bars() as progress:
        result = run.sweep(spec, progress=progress, **options)
    show(result, as_json)
    if result.choice is None or (result.confirmation and not result.confirmation.agrees):
        raise SystemExit(NOT_MET)
