"""`foveate verilog`: write a machine's switching fabric."""

from typing import Any

import click

from foveate.cli.hardware import describes_hardware
from foveate.cli.inputs import may_read_problem
from foveate.cli.output import folder_option, json_option, show


@click.command()
@may_read_problem
@describes_hardware()
@folder_option(default="build/verilog")
@json_option
def verilog(problem: Any, as_json: bool, **options: Any) -> None:
    """Write a machine's Verilog, with its register map and C header.

    With FILE, the machine is just large enough for it. With FILE and --machine full, write the
    sequencer of its clock phases instead. The array is analog unless --array says otherwise.
    """
    from foveate.hdl import write_verilog

    show(write_verilog(problem=problem, **options), as_json)
