"""The table of `foveate`'s subcommands. Each loads only when it is named, so --help is quick."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any, NoReturn

import click

from foveate.cli.output import BAD_INPUT, TOOL_FAILED
from foveate.runs.provenance import invoked_with
from foveate_model.support.errors import FoveateError, InputError, ToolError, explaining_memory
from foveate_model.support.folders import unwritable
from foveate_model.support.interrupts import INTERRUPTED

COMMANDS = {
    "solve": ("solve:solve", "Solve FILE, or script.py:name, on the behavioural simulator."),
    "spice": ("spice:spice", "Solve FILE, or script.py:name, as a circuit in ngspice."),
    "check": ("spice:check", "Run DIR's deck again, with your edits, against the model."),
    "yield": ("yields:chip_yield", "Run FILE on many mismatched chips, before and after trimming."),
    "verilog": (
        "verilog:verilog",
        "Write a machine's Verilog, with its register map and C header.",
    ),
    "cosim": ("cosim:cosim", "Run FILE on a machine's Verilog, against the bit-exact model."),
    "fpga": ("fpga:fpga", "Route a machine for an FPGA, and report its resources and clock rate."),
    "board": ("board:board", "Solve FILE on an FPGA board, against the bit-exact model."),
    "layout": ("layout:layout", "Lay out a machine's array in SKY130, and check it."),
    "sweep": ("sweep:sweep", "Simulate many designs, and build the best that meets your goal."),
    "reproduce": ("reproduce:reproduce", "Run the 1987 attention experiments again."),
    "report": ("report:report", "Write DIR/report.html, one page that tells of the run in DIR."),
}
"""Each command's module and function in this folder, and its line in the help."""

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE)


def load_command(name: str) -> click.Command:
    command: click.Command = resolve_name(f"{__package__}.{COMMANDS[name][0]}")
    return command


class _Commands(click.Group):
    """Loads the named command, and turns an error into a message and an exit status."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, None if name is None else load_command(name), rest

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


@click.group(
    "foveate",
    cls=_Commands,
    commands=[click.Command(name, help=summary) for name, (_, summary) in COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="foveate")
def commands() -> None:
    """Compile an optimisation problem into analog hardware that solves it."""
