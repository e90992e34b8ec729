"""`foveate spice`, `check` and `yield`: one circuit in ngspice, or many chips on the model."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from foveate.cli.inputs import reads_problem
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show
from foveate_model.devices import CELLS, CORNERS, DEFAULT_TIMEOUT, Devices

if TYPE_CHECKING:
    from foveate.circuit_run import SpiceResult

_timeout_option = click.option(
    "--timeout",
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    show_default=True,
    help="The time limit for ngspice.",
)
_tau_option = click.option(
    "--tau",
    type=float,
    metavar="SECONDS",
    help="The time constant.  [default: 1e-4, or as the op-amps need]",
)


def _devices_option(*, required: bool) -> Callable[[Any], Any]:
    return click.option(
        "--devices",
        required=required,
        metavar="FILE.toml",
        callback=lambda context, option, path: None if path is None else Devices.read(path),
        help="The parts' limits, offsets and mismatch.",
    )


@click.command()
@reads_problem
@click.option(
    "--cells",
    type=click.Choice(CELLS, case_sensitive=False),
    default="opamp",
    show_default=True,
    help="Perfect parts, op-amps and switches with their limits, or transistors.",
)
@click.option(
    "--corner",
    type=click.Choice(CORNERS, case_sensitive=False),
    help="The transistors' process corner.  [default: tt]",
)
@click.option("--temperature", type=float, metavar="CELSIUS", help="Theirs too.  [default: 27]")
@_devices_option(required=False)
@click.option("--chip", default=0, show_default=True, help="Which chip of the seed's lot to build.")
@click.option("--trim", is_flag=True, help="Measure its offsets, and trim them in the bias DACs.")
@_tau_option
@_timeout_option
@folder_option(default="build/spice")
@json_option
def spice(problem: Any, as_json: bool, **options: Any) -> None:
    """Solve FILE, or script.py:name, as a circuit in ngspice."""
    from foveate.spice import run

    with progress_bars() as progress:
        result = run(problem, progress=progress, **options)
    _report(result, as_json)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@_timeout_option
@json_option
def check(folder: Path, timeout: float, as_json: bool) -> None:
    """Run DIR's deck again, with your edits, against the model."""
    from foveate import spice

    with progress_bars() as progress:
        result = spice.check(folder, timeout=timeout, progress=progress)
    _report(result, as_json)


@click.command("yield")
@reads_problem
@_devices_option(required=True)
@click.option("--chips", default=1000, show_default=True, help="How many chips to draw.")
@click.option(
    "--target",
    type=float,
    metavar="VALUE",
    help="What a chip must reach.  [default: within 1 % of the best flawless run]",
)
@_tau_option
@folder_option(default=None)
@json_option
def chip_yield(problem: Any, as_json: bool, **options: Any) -> None:
    """Run FILE on many mismatched chips, before and after trimming."""
    from foveate import yields

    with progress_bars() as progress:
        result = yields.chip_yield(problem, progress=progress, **options)
    show(result, as_json)


def _report(result: "SpiceResult", as_json: bool) -> None:
    show(result, as_json)
    if not (result.agrees and result.feasible):
        raise SystemExit(NOT_MET)
