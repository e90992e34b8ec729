"""Choose the design that a sweep's goal prefers, and find the Pareto front."""

import math
from collections.abc import Sequence
from operator import le
from typing import Any

from foveate.explore.sweeps.grid import Entry
from foveate.explore.sweeps.result import PREFERENCES, Row
from foveate.explore.sweeps.spec import Goal

# Parts are easier to make with less of these,
_PERFORMANCE = ("opamp_gain", "opamp_bandwidth", "opamp_slew", "dac_bits", "adc_bits")
# and with more of these.
_NON_IDEALITIES = (
    *("resistor_mismatch", "capacitor_mismatch", "opamp_offset", "opamp_offset_mean"),
    *("sigmoid_offset", "switch_resistance", "charge_injection", "leakage", "noise"),
)


def choose(entries: Sequence[Entry], rows: Sequence[Row], goal: Goal) -> Entry | None:
    """`rows` are all the sweep's designs, and `entries` those to choose from."""
    column = PREFERENCES[goal.prefer]

    def rank(entry: Entry) -> tuple[Any, ...]:
        row = rows[entry.number - 1]
        return not entry.candidate.is_buildable, row[column], *_tie_break(entry, row)

    meeting = [entry for entry in entries if rows[entry.number - 1]["meets_goal"]]
    return min(meeting, key=rank, default=None)


def pareto_front(entries: Sequence[Entry], rows: Sequence[Row], goal: Goal) -> list[int]:
    """The numbers of the designs that no other beats in area, time and energy, smallest first.

    Only those count that can be built, and have the goal's yield.
    """
    costs = sorted(
        ((row["area_mm2"], row["tts_seconds"], row["ets_joules"]), entry.number)
        for entry, row in zip(entries, rows, strict=True)
        if entry.candidate.is_buildable and row["yield"] >= goal.least_yield
    )
    front: dict[int, tuple[float, ...]] = {}
    for own, number in costs:
        if not any(other != own and all(map(le, other, own)) for other in front.values()):
            front[number] = own
    return list(front)


def nearest_miss(rows: Sequence[Row], goal: Goal) -> Row:
    """Nearest to the goal's yield first, and then to its budget."""

    def nearness(row: Row) -> tuple[float, ...]:
        overrun = goal.overrun(row["tts_seconds"], row["ets_joules"])
        return min(row["yield"], goal.least_yield), -overrun, row["quality"], -row["tts_seconds"]

    wanted = [row for row in rows if row["array"] == goal.array] if goal.array else []
    return max(wanted or rows, key=nearness)


def _tie_break(entry: Entry, row: Row) -> tuple[Any, ...]:
    """The sort key of equals: the least hardware, and then the loosest tolerances."""
    count, candidate, devices = entry.resources, entry.candidate, entry.candidate.devices
    bits = candidate.weight_bits or math.inf
    demands = []
    if devices is not None:
        demands += [-abs(getattr(devices, name)) for name in _NON_IDEALITIES]
        demands += [getattr(devices, name) or math.inf for name in _PERFORMANCE]
    hardware = count.cells, count.couplers, bits, count.memory_bits, count.converters or 0
    return *hardware, candidate.trim, demands, row["tts_seconds"]
