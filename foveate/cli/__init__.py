"""The `foveate` command. Each subcommand loads its back end only when it runs."""

from typing import Any

import click

from foveate.cli.cosim import cosim
from foveate.cli.fpga import fpga
from foveate.cli.output import BAD_INPUT, INTERRUPTED, TOOL_FAILED
from foveate.cli.report import report
from foveate.cli.reproduce import reproduce
from foveate.cli.solve import solve
from foveate.cli.spice import check, spice
from foveate.cli.sweep import sweep
from foveate.cli.verilog import verilog
from foveate.cli.yields import chip_yield
from foveate.provenance import invoked_with
from foveate_model.errors import FoveateError, ToolError


class _Commands(click.Group):
    """Turns the errors raised on purpose into a message and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with invoked_with(ctx.meta["arguments"]):
                return super().invoke(ctx)
        except FoveateError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(TOOL_FAILED if isinstance(error, ToolError) else BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="foveate")
def main() -> None:
    """Compile an optimisation problem into analog hardware that solves it."""


main.add_command(solve)
main.add_command(spice)
main.add_command(check)
main.add_command(chip_yield)
main.add_command(verilog)
main.add_command(cosim)
main.add_command(fpga)
main.add_command(sweep)
main.add_command(reproduce)
main.add_command(report)
