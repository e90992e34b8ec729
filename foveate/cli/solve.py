"""`foveate solve`: run a problem's network on the behavioural simulator."""

import atexit
import gc
from typing import Any

import click

from foveate.cli.hardware import clocks_option, hardware_options
from foveate.cli.inputs import dynamics_option, reads_problem
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show
from foveate_model.machines import MACHINES
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of

# The mechanisms' own table would load the compiler, which the help should not wait for.
_ATTENTIONS = sorted({name for machine in MACHINES.values() for name in machine.attentions})
_FOLDER = "build/solve"


@click.command()
@reads_problem
@click.option(
    "--machine",
    default="full",
    show_default=True,
    metavar="M",
    help=f"{one_of(machine.syntax for machine in MACHINES.values())}.",
)
@click.option(
    "--attention",
    metavar="A",
    help=f"How a paged machine chooses its focus: {one_of(_ATTENTIONS)}.",
)
@click.option(
    "--score",
    type=click.Choice(["step", "rate"], case_sensitive=False),
    help="What attention goes by: a finite step's gain, or the paper's rate.  [default: step]",
)
@click.option("--visits", type=int, metavar="N", help="The most visits in each replica's run.")
@click.option("--dwell", type=float, metavar="TAU", help="How long the array runs in a visit.")
@click.option("--init", metavar="RESULT.json", help="Resume from this result, after a local edit.")
@click.option("--time", type=float, metavar="SECONDS", help="Search for this long, and no longer.")
@click.option("--threads", type=int, metavar="N", help="[default: one for each core]")
@click.option(
    "--stepper",
    type=click.Choice(["coarse", "circuit", "reference"], case_sensitive=False),
    help="Solve fast, follow the hardware, or integrate any objective.  [default: by the problem]",
)
@dynamics_option("[default: by the problem]")
@click.option("--steps", type=int, metavar="N", help="Steps in each replica's run.")
@click.option("--replicas", type=int, metavar="N", help="Runs to take the best of.")
@click.option(
    "--target", type=float, metavar="VALUE", help="Give the chance and the time to reach this."
)
@click.option("--solutions", is_flag=True, help="With --json, add every replica's solution.")
@click.option(
    "--trace", is_flag=True, help=f"Save the best replica's waveforms in DIR or {_FOLDER}."
)
@clocks_option
@hardware_options
@folder_option(default=None)
@json_option
def solve(problem: Any, as_json: bool, solutions: bool, **options: Any) -> None:
    """Solve FILE, or script.py:name, on the behavioural simulator.

    With a lattice, a sparse machine, --clocks or any option from --mesh on, run the bit-exact model
    of that design and predict its clocks. It is just large enough for FILE, and a paged machine's
    array is digital, unless the options differ.
    """
    from foveate.solver import solving

    if solutions and not as_json:
        raise InputError("--solutions adds to the JSON result; give --json too")
    if options["trace"] and options["folder"] is None:
        options["folder"] = _FOLDER
    # Collecting numba's objects on the way out would take a fifth of a small run's time.
    atexit.register(gc.freeze)
    with progress_bars() as progress:
        result = solving.solve(problem, progress=progress, **options)
    if solutions:
        click.echo(result.to_json_with_solutions(), nl=False)
    else:
        show(result, as_json)
    if not result.feasible:
        raise SystemExit(NOT_MET)
