"""Count a design's resources: its cells, couplers, memory bits and analog parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from foveate.build.design import Design
from foveate.build.jobs import RunOptions, plan_job
from foveate.build.macros import plan_macro, require_whole_step
from foveate.build.streaming import plan_run
from foveate.explore.chip_models import FixedChips
from foveate.explore.sweeps.candidate import Candidate, network_of
from foveate.explore.sweeps.cases import MOST_PROBLEMS, Case
from foveate.explore.sweeps.result import MACRO_COLUMNS
from foveate.verify.arrays.circuit import design_array
from foveate.verify.circuits.designing import circuit_problem
from foveate.verify.macro.measurement import MacroMeasurement
from foveate_hdl.host.register_map import RegisterMap
from foveate_hdl.host.streaming_map import StreamingMap
from foveate_model.dynamics import parse_dynamics
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.machines.machine import Machine
from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.support.errors import InputError
from foveate_spice.generators.arrays import netlist
from foveate_spice.generators.fixed.netlist import build_circuit
from foveate_spice.ir.component_count import PARTS, count_components


@dataclass(frozen=True, kw_only=True)
class ResourceCount:
    """A design's hardware. `couplers` link its `cells`, and `parts` are analog components.

    Only a paged machine with an analog array has `converters`. `luts` estimates its digital logic.
    A `macro` has been measured, and has no `parts`.
    """

    cells: int
    couplers: int
    memory_bits: int
    converters: int | None
    parts: Mapping[str, int]
    luts: int = 0
    macro: MacroMeasurement | None = None

    def columns(self) -> dict[str, float | None]:
        counts = {name: x for name, x in vars(self).items() if name not in ("parts", "macro")}
        macro, figures = self.macro, (None,) * len(MACRO_COLUMNS)
        measured = (macro.area_mm2, max(macro.taus), macro.watts) if macro else figures
        return counts | dict(self.parts) | dict(zip(MACRO_COLUMNS, measured, strict=True))


def count_resources(candidate: Candidate, cases: Sequence[Case]) -> tuple[ResourceCount, Case]:
    """The count, and the problem on which to confirm the design.

    Raises an InputError if the design cannot be built, or cannot run all the problems.
    """
    if (machine := candidate.machine).is_streaming:
        count, case = _of_streaming_machine(candidate, cases)
    else:
        count, case = (_of_fabric if machine.is_paged else _of_largest_circuit)(candidate, cases)
    logic = machine.logic[candidate.array]
    return replace(count, luts=logic.luts + logic.luts_per_cell * count.cells), case


def _of_fabric(candidate: Candidate, cases: Sequence[Case]) -> tuple[ResourceCount, Case]:
    """Its problem is the quickest to load that makes it page, or else the one that fills most."""
    build, size = candidate.fabric.build, candidate.paged_neurons
    for case in cases:
        problem, run = case.problem, RunOptions(**candidate.run_options(case))
        if candidate.technology:
            problem, _, run = plan_macro(problem, candidate.fabric, {}, run)
        job = plan_job(candidate.fabric, problem, **vars(run))
        if candidate.technology:
            require_whole_step(job)
    is_analog = build.array == "analog"
    # These tables hold each word once. On the chip, the fabric also keeps copies of its own.
    tables = RegisterMap(replace(build, memory="external")).tables.values()
    parts = _array_parts(candidate.machine, build.line_phase) if candidate.devices else None
    count = ResourceCount(
        cells=build.cells,
        couplers=build.machine.couplers,
        memory_bits=sum(x.depth * sum(map(x.column_bits, x.columns)) for x in tables),
        converters=build.machine.timing.converters if is_analog else None,
        parts=parts or dict.fromkeys(PARTS, 0),
    )
    paging = [case for case in cases if size(case) > build.cells]
    return count, min(paging, key=size) if paging else max(cases, key=size)


@lru_cache
def _array_parts(machine: Machine, line_phase: bool) -> dict[str, int]:
    build = replace(Design(str(machine)).build, line_phase=line_phase)
    design = design_array(build, None, None, 0, 0)
    return count_components(netlist.ArrayNetlist(design).circuit)


def _of_streaming_machine(
    candidate: Candidate, cases: Sequence[Case]
) -> tuple[ResourceCount, Case]:
    """Its couplers are the links that it reads on one clock, and its problem is the smallest."""
    for case in cases:
        with case.named_in_errors():
            run = plan_run(candidate.fabric, case.problem, cycles=1)
    count = ResourceCount(
        cells=run.machine.cells,
        couplers=run.machine.couplers,
        memory_bits=sum(bits for _, bits in StreamingMap(run.machine).memories),
        converters=None,
        parts=dict.fromkeys(PARTS, 0),
    )
    return count, min(cases, key=lambda case: case.size)


def _of_largest_circuit(candidate: Candidate, cases: Sequence[Case]) -> tuple[ResourceCount, Case]:
    counts = []
    for case in cases:
        with case.named_in_errors():
            if candidate.is_buildable:
                circuit_problem(candidate.problem(case), candidate.length.get("cycles"))
                count = _of_circuit(candidate.machine, case, candidate.dynamics, candidate.trim)
            else:
                count = _of_discrete_machine(case, candidate.dynamics)
        counts.append((count, case))
    return max(counts, key=lambda x: (x[0].cells, x[0].couplers))


def _of_discrete_machine(case: Case, dynamics: str) -> ResourceCount:
    couplers = parse_dynamics(dynamics).spin_glass(case.problem).quadratic.couplings.nnz
    parts = dict.fromkeys(PARTS, 0)
    return ResourceCount(
        cells=case.size, couplers=couplers, memory_bits=0, converters=None, parts=parts
    )


@lru_cache(MOST_PROBLEMS)
def _of_circuit(machine: Machine, case: Case, dynamics: str, trim: bool) -> ResourceCount:
    """The parts are the same whatever the devices, so the shortest trial run serves."""
    model = FixedChips(str(machine), network_of(case, dynamics), None, 0, {"cycles": 1})
    if trim and (obstacle := model.trimming_obstacle()):
        raise InputError(obstacle)
    return ResourceCount(
        cells=model.problem.network.size,
        couplers=_couplers(model),
        memory_bits=0,
        converters=None,
        parts=count_components(build_circuit(model.circuit)),
    )


def _couplers(model: FixedChips) -> int:
    """Literals, and the couplings of another dynamics, pass through cells between the neurons."""
    if isinstance(instance := model.problem.instance, ConstrainedInstance):
        return instance.system.entries
    if (readout := model.problem.readout) is None:
        return int(model.circuit.nominal.links.nnz)
    return int(SpinGlass.of(readout.original).quadratic.couplings.nnz)
