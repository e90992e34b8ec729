"""`foveate verilog`: write a machine's switching fabric."""

from typing import Any

import click

from foveate.cli.hardware import clocks_option, describes_hardware
from foveate.cli.inputs import may_read_problem, visit_options
from foveate.cli.output import folder_option, json_option, show
from foveate_hdl.soc.buses import BUSES, USUAL_BUS


@click.command()
@may_read_problem
@describes_hardware()
@click.option("--top", metavar="NAME", help="Names the top module, and begins every other's name.")
@click.option(
    "--bus",
    type=click.Choice(BUSES, case_sensitive=False),
    help=f"The host's port.  [default: {USUAL_BUS}]",
)
@click.option("--interrupt", is_flag=True, help="Add the output irq, which axi-lite always has.")
@click.option("--seed", type=int, help="Seeds the load image's start and noise.  [default: 0]")
@click.option("--cycles", type=int, help="Stretch its schedule over this many clock cycles.")
@visit_options
@clocks_option
@folder_option(default="build/verilog")
@json_option
def verilog(problem: Any, as_json: bool, **options: Any) -> None:
    """Write a machine's Verilog, with its register map, C header, lint waivers and testbench.

    With FILE, the machine is just large enough for it, and comes with FILE's load image and a C
    driver. With FILE and --machine full, write the sequencer of its clock phases instead.
    A paged machine's array is analog unless --array says otherwise.
    """
    from foveate.hdl import write_verilog

    show(write_verilog(problem=problem, **options), as_json)
