"""`foveate yield`: many mismatched chips on the fast simulator."""

from typing import Any

import click

from foveate.cli.hardware import describes_hardware
from foveate.cli.inputs import reads_problem, visit_options
from foveate.cli.output import folder_option, json_option, progress_bars, show
from foveate.cli.spice import TechnologyChoice, devices_option, tau_option, transistor_options


@click.command("yield")
@reads_problem
@devices_option
@click.option(
    "--cells",
    type=TechnologyChoice("macro"),
    help="Instead of devices: a macro of these transistors, with the PDK's mismatch.",
)
@transistor_options
@click.option("--chips", type=int, help="How many.  [default: 1000, or 100 if they page]")
@click.option(
    "--target",
    type=float,
    metavar="VALUE",
    help="What a chip must reach.  [default: within 1 % of the best flawless run]",
)
@tau_option
@describes_hardware(default="full")
@visit_options
@folder_option(default=None)
@json_option
def chip_yield(problem: Any, as_json: bool, **options: Any) -> None:
    """Run FILE on many mismatched chips, before and after trimming.

    The options from --mesh to --dwell are those of a paged --machine.
    """
    from foveate.explore import yields

    with progress_bars() as progress:
        result = yields.chip_yield(problem, progress=progress, **options)
    show(result, as_json)
