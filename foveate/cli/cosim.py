"""`foveate cosim`: run a problem on a machine's Verilog, against the bit-exact model."""

from typing import Any

import click

from foveate.cli.hardware import clocks_option, describes_hardware
from foveate.cli.inputs import reads_problem, visit_options
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show
from foveate.cli.spice import TechnologyChoice, chip_options, devices_option, transistor_options
from foveate.verify.cosim.options import SimulatorOptions


@click.command()
@reads_problem
@describes_hardware()
@visit_options
@clocks_option
@click.option("--init", metavar="RESULT.json", help="On a lattice, descend from this result.")
@click.option(
    "--cells",
    type=TechnologyChoice("array", "macro"),
    help="The circuit's parts in ngspice.  [default: opamp]",
)
@transistor_options
@devices_option
@chip_options
@click.option("--lot", type=int, metavar="N", help="Seeds the chips alone.  [default: the seed]")
@click.option("--trim", is_flag=True, help="Measure its offsets, and trim them in the bias DACs.")
@click.option(
    "--simulator",
    type=click.Choice(["verilator", "icarus"], case_sensitive=False),
    help="[default: verilator if it is 5.036 or later, but icarus for full or a macro]",
)
@click.option(
    "--stalls",
    default=SimulatorOptions.stalls,
    metavar="CHANCE",
    help="How often an external memory or a converter is not ready.",
)
@click.option("--waves", is_flag=True, help="Save every signal, in waves.vcd and trace.txt.")
@click.option("--timeout", default=SimulatorOptions.timeout, metavar="SECONDS", show_default=True)
@folder_option(default="build/cosim")
@json_option
def cosim(problem: Any, as_json: bool, **options: Any) -> None:
    """Run FILE on a machine's Verilog, and compare every visit or sweep with the bit-exact model.

    The machine is just large enough for FILE, and its array is digital, unless options differ.
    An analog array runs in ngspice, and each visit is also checked against the circuit's model.
    With --cells sky130, it is the macro of transistors that `foveate layout` draws.
    With --machine full, the sequencer's Verilog drives FILE's own circuit in ngspice.
    """
    from foveate.verify.cosim.run import cosimulate

    with progress_bars() as progress:
        result = cosimulate(problem, progress=progress, **options)
    show(result, as_json)
    if result.mismatches or result.agrees is False or not result.feasible:
        raise SystemExit(NOT_MET)
