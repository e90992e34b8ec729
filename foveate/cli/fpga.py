"""`foveate fpga`: route a machine to a bitstream."""

from pathlib import Path
from typing import Any

import click

from foveate.cli.hardware import describes_hardware
from foveate.cli.inputs import may_read_problem
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show
from foveate_hdl.fpga.link.protocol import LINKS
from foveate_hdl.fpga.parts import BOARDS, DEFAULT_TIMEOUT, PARTS


@click.command()
@may_read_problem
@describes_hardware("torus:WxH, crossbar:N, lattice:N or sparse:N")
@click.option("--part", type=click.Choice(list(PARTS), case_sensitive=False), help="The FPGA.")
@click.option(
    "--board",
    metavar="NAME|FILE",
    help=f"{', '.join(BOARDS)} or a board's .toml file. It sets the part, package, pins and clock.",
)
@click.option("--package", metavar="NAME", help="[default: the smallest with enough pins]")
@click.option("--pins", metavar="FILE", help="Pin constraints: .lpf, or .pcf for the up5k.")
@click.option("--mhz", type=float, help="The clock rate to meet.  [default: by part or board]")
@click.option(
    "--baud", type=int, help="The serial line's rate.  [default: 3000000 with FILE, else 1000000]"
)
@click.option(
    "--link",
    type=click.Choice(LINKS, case_sensitive=False),
    help="Checked bursts, or a smaller bridge for single words.  [default: words only on the up5k]",
)
@click.option("--seed", default=0, show_default=True, help="Seeds the placement.")
@click.option(
    "--timeout",
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    show_default=True,
    help="The time limit for each tool.",
)
@folder_option(default="build/fpga")
@json_option
def fpga(problem: Any, machine: str, folder: Path, as_json: bool, **options: Any) -> None:
    """Route a machine for an FPGA, and report its resources and clock rate.

    With FILE, the machine is just large enough for it. With --board, a PLL clocks it at a rate
    that it meets.
    """
    from foveate.build.fpga import build_bitstream

    with progress_bars() as progress:
        result = build_bitstream(machine, folder, problem=problem, progress=progress, **options)
    show(result, as_json)
    if not result.meets_timing:
        raise SystemExit(NOT_MET)
