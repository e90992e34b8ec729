"""The subcommands of `foveate`. Each loads its back end only when it runs."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from foveate.cli.cosim import cosim
from foveate.cli.fpga import fpga
from foveate.cli.output import BAD_INPUT, TOOL_FAILED
from foveate.cli.report import report
from foveate.cli.reproduce import reproduce
from foveate.cli.solve import solve
from foveate.cli.spice import check, spice
from foveate.cli.sweep import sweep
from foveate.cli.verilog import verilog
from foveate.cli.yields import chip_yield
from foveate.runs.provenance import invoked_with
from foveate_model.support.errors import FoveateError, InputError, ToolError, explaining_memory
from foveate_model.support.folders import unwritable
from foveate_model.support.interrupts import INTERRUPTED

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE)


class _Commands(click.Group):
    """Turns the errors raised on purpose into a message and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)
        with _explaining():
            if sys.stdout is None:
                raise InputError("standard output is closed; send it to a file or to /dev/null")
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _explaining(), invoked_with(ctx.meta["arguments"]):
            return super().invoke(ctx)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        with explaining_memory():
            yield
    except FoveateError as error:
        _stop(error)
    except OSError as error:
        # Such as a library's cache on a full disk, or the help on a full standard output.
        if error.errno not in _CANNOT_WRITE:
            raise
        _stop(unwritable(error.filename or "standard output or a cache", error, "use another"))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _stop(error: FoveateError) -> NoReturn:
    with suppress(OSError):
        click.echo(f"Error: {error}", err=True)
    sys.exit(TOOL_FAILED if isinstance(error, ToolError) else BAD_INPUT)


@click.group("foveate", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="foveate")
def commands() -> None:
    """Compile an optimisation problem into analog hardware that solves it."""


commands.add_command(solve)
commands.add_command(spice)
commands.add_command(check)
commands.add_command(chip_yield)
commands.add_command(verilog)
commands.add_command(cosim)
commands.add_command(fpga)
commands.add_command(sweep)
commands.add_command(reproduce)
commands.add_command(report)
