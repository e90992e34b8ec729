"""`foveate verilog`: write a machine's switching fabric."""

from pathlib import Path
from typing import Any

import click

from foveate.cli.output import folder_option, json_option, show
from foveate_model.machine import DEFAULT_MESH, Timing, Words


@click.command(context_settings={"show_default": True})
@click.option("--machine", required=True, metavar="torus:WxH", help="The physical array.")
@click.option("--mesh", default=DEFAULT_MESH, metavar="WxH", help="The virtual network.")
@click.option("--periodic", default="", metavar="x|y|xy", help="The mesh's axes that wrap around.")
@click.option("--score-bits", default=Words.score_bits, help="Width of a score.")
@click.option("--relax-clocks", default=Timing.relax_clocks, help="The array's run in each visit.")
@click.option("--dead-clocks", default=Timing.dead_clocks, help="The gap between two phases.")
@folder_option(default="build/verilog")
@json_option
def verilog(machine: str, folder: Path, as_json: bool, **options: Any) -> None:
    """Write the Verilog of a machine's switching fabric."""
    from foveate.hdl import write_verilog

    show(write_verilog(machine, folder, **options), as_json)
