"""The argument and options of every command that reads a problem."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from foveate_model.dynamics import DYNAMICS
from foveate_model.formats.names import FORMATS, IMAGE_MODELS
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of


def _two_numbers(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        first, second = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not two numbers; write 0.25,0.65") from None
    return first, second


_READ_OPTIONS: dict[str, dict[str, Any]] = {
    "format": {
        "type": click.Choice(FORMATS, case_sensitive=False),
        "metavar": "NAME",
        "help": f"Where name and content leave it open: {', '.join(FORMATS)}.",
    },
    "columns": {
        "metavar": "NAME,NAME,…",
        "help": "A table's two ends and weight, or its coordinates; or a name for every column.",
    },
    "colours": {"type": int, "metavar": "K", "help": "Colour the graph with so many colours."},
    "maximize": {
        "is_flag": True,
        "help": "Maximise a QUBO, an Ising problem or a program.",
    },
    "image_model": {
        "type": click.Choice(IMAGE_MODELS, case_sensitive=False),
        "help": "How to segment an image.  [default: two-label]",
    },
    "means": {"callback": _two_numbers, "metavar": "A,B", "help": "The two labels' grey levels."},
    "smoothness": {"type": float, "metavar": "L", "help": "The cost of neighbours that differ."},
    "line_cost": {"type": float, "metavar": "M", "help": "The cost of a break in the membrane."},
}
# What release 1 took without a FILE, and ignored.
_RELEASE_1_COMMANDS = ("verilog", "spice")
_RELEASE_1_OPTIONS = {"format", "maximize", "image_model", "means", "smoothness", "line_cost"}
_RELEASE_1_FORMATS = FORMATS[: FORMATS.index("image") + 1]

Command = Callable[..., None]


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


reading_options = together(
    *(click.option(f"--{name.replace('_', '-')}", **how) for name, how in _READ_OPTIONS.items())
)
run_options = together(
    click.option("--seed", default=0, show_default=True, help="Seeds the start and the noise."),
    click.option("--cycles", type=int, help="Stretch the schedule over this many clock cycles."),
)
visit_options = together(
    click.option("--attention", metavar="A", help="rolling, blocks, queue or cyclic."),
    click.option("--visits", type=int, metavar="N", help="The most visits.  [default: by problem]"),
    click.option("--dwell", type=float, metavar="TAU", help="How long the array runs in a visit."),
)


def dynamics_option(default: str = "[default: hopfield]") -> Callable[[Any], Any]:
    text = f"{one_of(DYNAMICS)}.  {default}"
    return click.option("--dynamics", metavar="D", help=text)


def reads_problem(command: Command) -> Command:
    """Add FILE and its options. The command gets the problem first, then `seed` and `cycles`."""
    return _reading(run_options(command), click.argument("file"))


def may_read_problem(command: Command) -> Command:
    """Add an optional FILE and its options. The command gets the problem first, or None."""
    return _reading(command, click.argument("file", required=False))


def _reading(command: Command, file: Callable[[Any], Any]) -> Command:
    @wraps(command)
    def run(file: str | None, **options: Any) -> None:
        from foveate.reading import load

        how = {name: options.pop(name) for name in _READ_OPTIONS}
        if file is None:
            _refuse_without_file(command.__name__, how)
        command(None if file is None else load(file, **how), **options)

    return together(file, reading_options)(run)


def _refuse_without_file(command: str, how: dict[str, Any]) -> None:
    """A command line that release 1 accepted only gets a warning."""
    given = {name: value for name, value in how.items() if value is not None and value is not False}
    if not given:
        return
    flags = " and ".join(f"--{name.replace('_', '-')}" for name in given)
    fault = f"there is no FILE to read with {flags}"
    is_old_format = given.get("format") in (None, *_RELEASE_1_FORMATS)
    if command in _RELEASE_1_COMMANDS and given.keys() <= _RELEASE_1_OPTIONS and is_old_format:
        click.echo(f"warning: {fault}, which has no effect", err=True)
    else:
        raise InputError(f"{fault}; give one, or leave that out")
