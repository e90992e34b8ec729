"""`foveate spice` and `check`: one circuit in ngspice."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from foveate.cli.inputs import dynamics_option, may_read_problem, run_options, together
from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show
from foveate_model.devices.description import DEFAULT_CELLS, DEFAULT_TIMEOUT, Devices
from foveate_model.machines import parse_machine
from foveate_model.machines.compatibility import refuse_options, require_circuit
from foveate_model.machines.machine import Machine
from foveate_model.support.errors import InputError

if TYPE_CHECKING:
    from foveate.verify.circuits.result import SpiceResult
    from foveate.verify.macro.result import MacroResult
    from foveate_spice.tech.technology import Technology, Use

_RUNS_ONLY = (
    *("cycles", "corner", "temperature", "trim", "tau", "timeout"),
    *("mismatch", "layout", "weight_bits", "dynamics"),
)
_ARRAYS_ONLY = ("converters", "tau_clocks", "dac_clocks")

weight_bits_option = click.option(
    "--weight-bits",
    type=int,
    metavar="N",
    help="Width of a macro's weights, with the sign.  [default: 4]",
)
tau_option = click.option(
    "--tau",
    type=float,
    metavar="SECONDS",
    help="The time constant.  [default: 1e-4, or as the op-amps need]",
)
chip_options = together(
    click.option("--mismatch", is_flag=True, help="Draw the PDK's mismatch for a macro."),
    click.option("--chip", default=0, show_default=True, help="Which chip of the lot to build."),
)
devices_option = click.option(
    "--devices",
    metavar="FILE.toml",
    callback=lambda context, option, path: None if path is None else Devices.read(path),
    help="The parts' limits, offsets and mismatch.",
)


class TechnologyChoice(click.Choice[str]):
    """Choices that the technologies of some `uses` offer: their names, unless told otherwise.

    They are looked up when they are needed, so that other commands start without the back end.
    """

    case_sensitive = False

    def __init__(
        self,
        *uses: "Use",
        offers: Callable[["type[Technology]"], Iterable[str]] = lambda x: [x.name],
    ) -> None:
        self._uses, self._offers = uses, offers

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from foveate_spice.tech import technologies

        kinds = (kind for use in self._uses for kind in technologies(use).values())
        return tuple(dict.fromkeys(x for kind in kinds for x in self._offers(kind)))


def timeout_option(tool: str) -> Callable[[Any], Any]:
    return click.option(
        "--timeout",
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        show_default=True,
        help=f"The time limit for {tool}.",
    )


transistor_options = together(
    click.option(
        "--corner",
        type=TechnologyChoice("circuit", offers=lambda technology: technology.corners),
        help="The transistors' process corner.  [default: tt]",
    ),
    click.option("--temperature", type=float, metavar="CELSIUS", help="Theirs too.  [default: 27]"),
    click.option(
        "--layout",
        type=click.Path(file_okay=False),
        metavar="DIR",
        help="Simulate the macro that `foveate layout` extracted there.",
    ),
)


@click.command()
@may_read_problem
@run_options
@dynamics_option()
@click.option("--machine", default="full", metavar="M", help="torus:WxH or crossbar:N.")
@click.option("--no-run", is_flag=True, help="Only write the deck, or that machine's array.")
@click.option("--converters", type=int, metavar="N", help="Its pairs of a DAC and an ADC.")
@click.option("--tau-clocks", type=int, metavar="N", help="Its fabric's clocks in one τ.")
@click.option("--dac-clocks", type=int, metavar="N", help="And in the loading of one cell.")
@click.option(
    "--cells",
    type=TechnologyChoice("circuit"),
    default=DEFAULT_CELLS,
    show_default=True,
    help="Perfect parts, op-amps and switches with their limits, or transistors.",
)
@transistor_options
@devices_option
@chip_options
@weight_bits_option
@click.option("--trim", is_flag=True, help="Measure its offsets, and trim them in the bias DACs.")
@tau_option
@timeout_option("ngspice")
@folder_option(default="build/spice")
@json_option
def spice(problem: Any, machine: str, no_run: bool, as_json: bool, **options: Any) -> None:
    """Solve FILE, or script.py:name, as a circuit in ngspice.

    With --machine and --cells sky130, program FILE into that machine's transistor macro, and anneal
    it. With --no-run, only write the deck. With --no-run and a --machine of other cells, write that
    machine's array instead, for which FILE is optional.
    """
    from foveate_spice.generators.fixed.limits import require_small_instance

    require_circuit(part := parse_machine(machine))
    if not part.is_paged:
        require_small_instance(problem)  # before the back ends load, which takes seconds
    from foveate.build.macros import is_macro
    from foveate.spice import run, write_array

    if part.is_paged and not is_macro(part, options["cells"]):
        if not no_run:
            raise InputError(
                f"--no-run is missing for the machine {machine}; give it to write the array and "
                "solve on that with `foveate cosim`, or anneal on transistors with --cells sky130"
            )
        show(write_array(machine, problem=problem, **_without(part, options, _RUNS_ONLY)), as_json)
        return
    if problem is None:
        remedy = "write a macro with `foveate layout`" if part.is_paged else "--machine M --no-run"
        raise InputError(f"there is no FILE to solve; give one, or {remedy}")
    options = _without(part, options, _ARRAYS_ONLY)
    with progress_bars() as progress:
        result = run(problem, machine=machine, progress=progress, no_run=no_run, **options)
    if no_run:
        show(result, as_json)
    else:
        _report(result, as_json)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@timeout_option("ngspice")
@json_option
def check(folder: Path, timeout: float, as_json: bool) -> None:
    """Run DIR's deck again, with your edits, against the model."""
    from foveate import spice

    with progress_bars() as progress:
        result = spice.check(folder, timeout=timeout, progress=progress)
    _report(result, as_json)


def _without(machine: Machine, options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Those that have a value, but for these `names`, which the machine must not be given."""
    source = click.get_current_context().get_parameter_source
    flags = {f"--{x.replace('_', '-')}": source(x) is ParameterSource.COMMANDLINE for x in names}
    refuse_options(f"--machine {machine}", "leave it out", **flags)
    return {name: x for name, x in options.items() if name not in names and x is not None}


def _report(result: "SpiceResult | MacroResult", as_json: bool) -> None:
    show(result, as_json)
    if not (result.agrees and result.feasible):
        raise SystemExit(NOT_MET)
