"""The warnings of a sweep: what a designer should know before trusting its choice."""

import math
from collections.abc import Iterator

from foveate.explore.sweeps.grid import Entry, unused_settings
from foveate.explore.sweeps.result import FEWEST_CELLS, Row, megahertz
from foveate.explore.sweeps.selection import choose
from foveate.explore.sweeps.settings import ROUTED
from foveate.explore.sweeps.tables import SweepTables
from foveate.solver.success import INTERVAL_TAIL
from foveate.verify.circuits.designing import rounding_warnings
from foveate_model.devices.description import SPREADS
from foveate_model.machines.timing import Timing

_TAU_SLACK, _SLOW_SHARE = 1.05, 0.1


def sweep_warnings(tables: SweepTables) -> Iterator[str]:
    yield from (x for case in tables.spec.cases if case.read for x in case.read["warnings"])
    if not tables.spec.is_usual and (unused := unused_settings(tables.spec, tables.entries)):
        yield f"none of these designs has a use for {', '.join(unused)}"
    yield from _of_an_ignored_clock(tables)
    if errors := tables.errors:
        yield (
            f"{len(errors):,} runs failed, and count as misses. The same command tries "
            f"them again. One said: {min(errors.values())}"
        )
    yield from _of_the_best_values(tables)
    if (choice := tables.choice) is not None:
        yield from _of_the_yield(tables)
        yield from _of_the_other_array(tables, choice)
        yield from _of_the_clock(choice, tables.featured)
        yield from _of_the_devices(choice, tables.featured)
        if not choice.candidate.machine.is_programmable and choice.candidate.is_buildable:
            yield from _of_the_circuit(tables, choice)


def _of_an_ignored_clock(tables: SweepTables) -> Iterator[str]:
    paged = [x for x in tables.entries if x.candidate.machine.is_paged]
    unaffected = [x.number for x in paged if "clock_mhz" not in x.settings]
    if unaffected and "clock_mhz" in tables.settings:
        yield (
            "a number for clock_mhz sets only a digital machine's rate; that of an analog array, "
            f"such as design {unaffected[0]}, follows from its τ and tau_clocks"
        )


def _of_the_best_values(tables: SweepTables) -> Iterator[str]:
    for case, best in tables.best.items():
        if best is None:
            yield f"no run found a feasible answer to {case.name!r}, not even an ideal one"
        elif case.best is not None and case.quality(case.best, best) < 1:
            yield (
                f"a run reached {best:.10g} on {case.name!r}, which beats its given best of "
                f"{case.best:.10g} and takes its place; check that value and the problem's sense"
            )
        elif (scale := case.scale(best)) != abs(best):
            yield (
                f"the best value of {case.name!r}, {best:.3g}, is near 0, so its quality goes by "
                f"the problem's scale, {scale:.3g}"
            )
        elif best == 0:
            yield f"the best value of {case.name!r} is 0, so any other has a quality of 0"


def _of_the_yield(tables: SweepTables) -> Iterator[str]:
    low, goal = tables.featured["yield_low"], tables.spec.goal.least_yield
    if low < goal:
        warning = f"with chips = {tables.spec.chips}, the yield may be as low as {low:.1%}"
        if goal < 1:
            least = math.ceil(math.log(INTERVAL_TAIL) / math.log(goal))
            warning += (
                f"; to show {100 * goal:g}% takes {max(least, tables.spec.chips + 1)} or more"
            )
        yield warning


def _of_the_other_array(tables: SweepTables, choice: Entry) -> Iterator[str]:
    goal, rows = tables.spec.goal, tables.designs
    others = [x for x in tables.entries if x.candidate.array != choice.candidate.array]
    rival = choose([x for x in others if x.candidate.is_buildable], rows, goal)
    if rival is None:
        return
    named = f"design {rival.number}, {rival.candidate.machine}"
    if choose([choice, rival], rows, goal) is rival:
        yield f"were the array not to be {goal.array}, the choice would be {named}"
    elif goal.prefer == FEWEST_CELLS:
        yield (
            "an analog cell and a digital one count alike here, whatever their areas; the smallest "
            f"{rival.candidate.array} one is {named}"
        )


def _of_the_circuit(tables: SweepTables, choice: Entry) -> Iterator[str]:
    if len(tables.spec.cases) > 1:
        yield "a full machine is another circuit for each problem; this is the largest problem's"
    design = choice.candidate.circuit(choice.example)
    yield from rounding_warnings(design.devices, design.nominal)


def _of_the_clock(choice: Entry, row: Row) -> Iterator[str]:
    candidate, mhz = choice.candidate, megahertz(row)
    routed = candidate.machine.logic[candidate.array].mhz
    if mhz > _TAU_SLACK * routed:
        key = "tau_clocks" if candidate.array == "analog" else "clock_mhz"
        yield f"the times assume that the fabric runs at {mhz:.0f} MHz; lower {key}"
    elif mhz < _SLOW_SHARE * routed and candidate.machine.is_paged:
        yield (
            f"its fabric runs at {mhz:.3g} MHz, and routes at {routed:g}; "
            f'for that, give clock_mhz = "{ROUTED}" under [fabric], and no tau_clocks or dac_clocks'
        )


def _of_the_devices(choice: Entry, row: Row) -> Iterator[str]:
    if (devices := choice.candidate.devices) is None:
        return
    if not any(getattr(devices, spread) for spread in SPREADS):
        yield "its devices have no offset or mismatch, so the yield is only the luck of the runs"
    if devices.opamp or devices.switch:
        yield "the runs take the devices' figures; your subcircuit is only in netlist/ and cosim/"
    tau = choice.candidate.options.get("tau_clocks", Timing.tau_clocks) / megahertz(row) / 1e6
    if "tau" in choice.settings and tau > _TAU_SLACK * devices.tau:
        yield f"its op-amps are too slow for tau = {devices.tau:g}, so the times take {tau:.2g}"
