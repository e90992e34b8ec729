"""The description of a machine that every hardware function takes, and its making from options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from foveate_hdl.fpga.target import Target
from foveate_model.devices.description import Devices
from foveate_model.dynamics import DynamicsChoice, parse_dynamics
from foveate_model.machines import DESIGN_OPTIONS, parse_machine
from foveate_model.machines.build import Build, usual_words
from foveate_model.machines.compatibility import (
    refuse_options,
    require_dynamics,
    require_fabric,
    require_options,
    require_quadratic,
)
from foveate_model.machines.machine import MOST_WORDS, FabricMachine, Machine
from foveate_model.machines.mapping import map_problem
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.machines.streaming.rules import RULES
from foveate_model.machines.timing import Timing
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.instance import Instance
from foveate_model.problems.problem import HOPFIELD, Problem
from foveate_model.support.errors import InputError
from foveate_model.support.settings import require_known

Hardware = Build | StreamingMachine[Any] | Timetable

_Options = TypeVar("_Options")


@dataclass(frozen=True, init=False)
class Design:
    """A `machine` such as "torus:8x8" or "crossbar:16", with all that is fixed when it is built.

    Its capacity is a `mesh`, or `neurons` and `links`; by default just enough for the `problem`, if
    there is one. The other options are the word widths, the weights' range and the timing, which
    docs/fabric.md and docs/streaming.md list. The machine "full" is the `problem`'s own circuit
    under a sequencer. It and a lattice may be built for another `dynamics` than Hopfield's.
    """

    machine: Machine
    hardware: Hardware
    problem: Problem | None = field(compare=False, repr=False)
    keywords: Mapping[str, Any] = field(compare=False, repr=False)
    """Those that make this design again. Only a sequencer also needs its `problem`."""

    def __init__(
        self,
        machine: str,
        *,
        problem: Solvable | None = None,
        mesh: str | None = None,
        neurons: int | None = None,
        links: int | None = None,
        array: str | None = None,
        memory: str = "internal",
        membrane: bool | None = None,
        dynamics: DynamicsChoice | None = None,
        **options: Any,
    ) -> None:
        bare, sizes = parse_machine(machine), given(mesh=mesh, neurons=neurons, links=links)
        require_known("design option", options, DESIGN_OPTIONS)
        require_dynamics(bare, rule := parse_dynamics(HOPFIELD if dynamics is None else dynamics))
        require_options(bare, membrane=membrane, memory=memory != "internal", **sizes, **options)
        options = given(**options)
        hardware: Hardware
        array = ("digital" if bare.is_streaming else "analog") if array is None else array
        if isinstance(bare, StreamingMachine):
            problem, hardware = _streaming(bare, problem, array, rule.name, sizes | options)
            options = {"dynamics": hardware.rule.name, **hardware.keywords}
        elif bare.is_paged:
            problem, hardware = _paged(bare, problem, sizes, array, memory, membrane, dict(options))
            options |= capacity_options([hardware.machine])
            options |= {"memory": memory, "membrane": hardware.line_phase}
        else:
            remedy = "give --array analog, or use a paged machine"
            refuse_options(f"the {bare} machine", remedy, array=array != "analog")
            if problem is None:
                raise InputError(
                    f"the {bare} machine's Verilog is its problem's sequencer; give a FILE"
                )
            is_formulated = isinstance(problem, Problem) and problem.dynamics == str(rule)
            problem = formulate(problem) if is_formulated else rule.formulate(problem)
            hardware = Timetable(problem, **options)
            options |= {} if rule.is_as_written else {"dynamics": dynamics}
        keywords = {"machine": str(bare), "array": array, **options}
        vars(self).update(machine=bare, hardware=hardware, problem=problem, keywords=keywords)

    @property
    def build(self) -> Build:
        """Its fabric and array. A machine with no fabric is refused."""
        require_fabric(self.machine)
        assert isinstance(self.hardware, Build)
        return self.hardware

    @property
    def hosted(self) -> Build | StreamingMachine[Any]:
        """What a host loads and runs. A machine with no host port is refused."""
        return self.hardware if isinstance(self.hardware, StreamingMachine) else self.build

    def __str__(self) -> str:
        if isinstance(self.hardware, StreamingMachine):
            return self.hardware.description
        return str(self.build) if self.machine.is_paged else f"{self.machine}, under a sequencer"


def machine_of(machine: str | Design) -> Machine:
    return machine.machine if isinstance(machine, Design) else parse_machine(machine)


def design_of(
    machine: str | Design,
    options: Mapping[str, Any],
    *,
    problem: Solvable | None = None,
    devices: Devices | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Design:
    """What a hardware function was given: a `Design`, or a machine's name and its `options`.

    A `Design` is taken as it is. A name is built for the `problem`, with the weights of the
    `devices`, and with the function's own `defaults`. The only functions with any are
    `cosimulate` and `build_bitstream`, and theirs follow.
    """
    options = given(**options)
    if isinstance(machine, Design):
        remedy = "give it to Design(…), or name the machine instead"
        refuse_options("a call with a Design", remedy, **dict.fromkeys(options, True))
        return machine
    return Design(
        machine, **{"problem": problem, **(defaults or {}), **with_device_words(options, devices)}
    )


COSIM_DEFAULTS = {"array": "digital"}
"""For co-simulating a paged machine: the array that needs no ngspice."""


def fpga_defaults(
    machine: Machine, target: Target, problem: Solvable | None = None
) -> dict[str, Any]:
    """A capacity and words that suit the part, and on a board the array that needs nothing else.

    The `problem`, if there is one, sets the capacity instead.
    """
    names = () if problem is not None else ("mesh", "neurons")
    sizes = {x: getattr(target.part, x) for x in names if x in machine.options}
    words = target.part.words if machine.is_paged else {}
    return sizes | ({"array": "digital"} if target.board else {}) | dict(words)


def with_device_words(options: Mapping[str, Any], devices: Devices | None) -> dict[str, Any]:
    """A `Design`'s options, with the devices' `weight_bits` as the width of its weights."""
    if (bits := getattr(devices, "weight_bits", None)) is None:
        return dict(options)
    if options.get("weight_bits", bits) != bits:
        raise InputError(
            f"weight_bits is {bits} in the devices, and {options['weight_bits']!r:.60} in the "
            "fabric; a link's DAC is as wide as its word, so give only one of them"
        )
    return {**options, "weight_bits": bits}


def given(**options: Any) -> dict[str, Any]:
    """The options that are not None, which stands for a default."""
    return {name: value for name, value in options.items() if value is not None}


def take(options: dict[str, Any], usual: _Options) -> _Options:
    """The dataclass `usual`, changed by the options that are its fields. It removes those."""
    own = {name: options.pop(name, None) for name in vars(usual)}
    return replace(usual, **given(**own))  # type: ignore[type-var]


def formulate_within(problem: Solvable, neurons: int) -> Problem:
    """Formulate a problem, unless it has more `neurons`: a large one takes long to refuse later."""
    instance = problem.instance if isinstance(problem, Problem) else problem
    if isinstance(instance, Instance):
        needed = instance.footprint().sites
        if needed > max(neurons, MOST_WORDS["internal"]):
            raise InputError(
                f"the problem has {needed:,} neurons, and this machine can hold {neurons:,}; "
                "use `foveate solve`, or for a mesh a large enough torus with --memory external"
            )
    return formulate(problem)


def _paged(
    machine: Machine,
    problem: Solvable | None,
    sizes: Mapping[str, Any],
    array: str,
    memory: str,
    line_phase: bool | None,
    options: dict[str, Any],
) -> tuple[Problem | None, Build]:
    bare, needed, has_lines = require_fabric(machine), None, False
    if problem is not None:
        problem = formulate_within(problem, bare.most_neurons(memory, **sizes))
        mapping = map_problem(problem, bare, "coarse")
        needed, has_lines = mapping.machine, mapping.line_process is not None
    line_phase = has_lines if line_phase is None else line_phase
    words, timing = take(options, usual_words(array, line_phase)), take(options, Timing())
    sized = replace(bare.with_capacity(needed, **sizes), words=words, timing=timing)
    build = Build(machine=sized, array=array, memory=memory, line_phase=line_phase)
    if needed is not None:
        build.require_room(needed, has_lines)
    return problem, build


def _streaming(
    machine: StreamingMachine[Any],
    problem: Solvable | None,
    array: str,
    dynamics: str,
    options: Mapping[str, Any],
) -> tuple[Problem | None, StreamingMachine[Any]]:
    if array != "digital":
        raise InputError(f"{machine} is all digital, and has no {array!s:.60} array; drop --array")
    machine = replace(machine, rule=RULES[dynamics])
    if problem is None:
        return None, machine.built_for(None, **options)
    problem = formulate_within(problem, machine.most_neurons)
    quadratic = require_quadratic(machine, problem)
    built = machine.built_for(quadratic, **options)
    if options:
        built.compile(quadratic)
    return problem, built


def capacity_options(machines: Sequence[FabricMachine]) -> dict[str, Any]:
    """The options of the least capacity that is as large as each of theirs."""
    if meshes := [machine.mesh for machine in machines if machine.mesh]:
        return {"mesh": f"{max(x.width for x in meshes)}x{max(x.height for x in meshes)}"}
    neurons, links = zip(*((x.neurons, x.memory_words) for x in machines), strict=True)
    return {"neurons": max(1, *neurons), "links": max(1, *links)}
