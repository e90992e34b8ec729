"""`foveate board`: solve a problem on an FPGA board."""

from typing import Any

import click

from foveate.cli.hardware import clocks_option
from foveate.cli.inputs import reads_problem, visit_options
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show
from foveate_hdl.fpga.link.protocol import DEFAULT_TIMEOUT


@click.command()
@reads_problem
@click.option(
    "--design", metavar="DIR", required=True, help="The folder that `foveate fpga` wrote."
)
@click.option("--port", metavar="PORT", required=True, help="The serial port, as /dev/ttyUSB0.")
@click.option("--seeds", default=1, metavar="N", help="Run so many seeds, with no reload.")
@visit_options
@clocks_option
@click.option(
    "--timeout",
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    show_default=True,
    help="How long the board may be silent, or make no visit.",
)
@folder_option(default="build/board")
@json_option
def board(problem: Any, as_json: bool, **options: Any) -> None:
    """Load FILE into a board, run it, and compare its answer with the bit-exact model's.

    The board must hold the bitstream in --design. The answer is scored from FILE.
    """
    from foveate.verify.board.run import run_on_board

    with progress_bars() as progress:
        result = run_on_board(problem, progress=progress, **options)
    show(result, as_json)
    if result.mismatches or not result.feasible:
        raise SystemExit(NOT_MET)
