"""What a designer should know before trusting a sweep's answer."""

import math
from collections.abc import Iterator, Sequence

from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.choosing import choose
from foveate.explore.sweeps.crossing import Entry, idle_settings
from foveate.explore.sweeps.findings import SweepTables
from foveate.explore.sweeps.full import FullCandidate
from foveate.explore.sweeps.tables import Row
from foveate.verify.circuits.designing import exact_cells
from foveate_model.machines.timing import Timing

_FASTEST_MHZ = 100
"""What the fabric with an analog port is routed to meet on an ECP5."""
_INTERVAL_TAIL = 0.025
_TAU_SLACK = 1.05


def caveats(findings: SweepTables) -> Iterator[str]:
    if idle := idle_settings(findings.spec, findings.entries):
        yield f"none of these designs has a use for {', '.join(idle)}"
    if errors := findings.errors:
        yield (
            f"{len(errors):,} runs failed, and count as misses. The same command tries "
            f"them again. One said: {min(errors.values())}"
        )
    yield from _of_the_yardsticks(findings)
    if (choice := findings.choice) is not None:
        yield from _of_the_yield(findings)
        yield from _of_the_size(findings, choice)
        yield from _of_the_devices(choice, findings.foremost)
        if isinstance(choice.candidate, FullCandidate):
            yield from _of_a_full_machine(choice.candidate, findings.spec.cases)


def _of_the_yardsticks(findings: SweepTables) -> Iterator[str]:
    for case, best in findings.best.items():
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


def _of_the_yield(findings: SweepTables) -> Iterator[str]:
    low, goal = findings.foremost["yield_low"], findings.spec.goal.share
    if low < goal:
        caveat = f"with chips = {findings.spec.chips}, the yield may be as low as {low:.1%}"
        if goal < 1:
            least = math.ceil(math.log(_INTERVAL_TAIL) / math.log(goal))
            caveat += (
                f"; to show {100 * goal:g}% takes {max(least, findings.spec.chips + 1)} or more"
            )
        yield caveat


def _of_the_size(findings: SweepTables, choice: Entry) -> Iterator[str]:
    others = [x for x in findings.entries if x.candidate.array != choice.candidate.array]
    if rival := choose(others, findings.designs):
        yield (
            "an analog cell and a digital one count alike here, whatever their areas; the smallest "
            f"{rival.candidate.array} one is design {rival.number}, {rival.candidate.machine}"
        )


def _of_a_full_machine(full: FullCandidate, cases: Sequence[Case]) -> Iterator[str]:
    if len(cases) > 1:
        yield "a full machine is another circuit for each problem; this is the largest problem's"
    design = full.design(full.largest(cases))
    yield from exact_cells(design.problem.network, design.layout)


def _of_the_devices(choice: Entry, row: Row) -> Iterator[str]:
    if (devices := choice.candidate.devices) is None:
        return
    if not (devices.opamp_offset or devices.resistor_mismatch or devices.capacitor_mismatch):
        yield "its devices have no offset or mismatch, so the yield is only the luck of the runs"
    if devices.opamp or devices.switch:
        yield "the runs take the devices' figures; your subcircuit is only in netlist/ and cosim/"
    megahertz = row["clocks"] / row["run_seconds"] / 1e6
    if megahertz > _FASTEST_MHZ:
        yield f"the times assume that the fabric runs at {megahertz:.0f} MHz; lower tau_clocks"
    tau = choice.candidate.options.get("tau_clocks", Timing.tau_clocks) / megahertz / 1e6
    if "tau" in choice.settings and tau > _TAU_SLACK * devices.tau:
        yield f"its op-amps are too slow for tau = {devices.tau:g}, so the times take {tau:.2g}"
