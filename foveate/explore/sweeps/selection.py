"""Choose the smallest design that meets a sweep's goal."""

import math
from collections.abc import Sequence
from typing import Any

from foveate.explore.sweeps.grid import Entry
from foveate.explore.sweeps.result import Row
from foveate.explore.sweeps.spec import Goal

# Parts are easier to make with less of these,
_PERFORMANCE = ("opamp_gain", "opamp_bandwidth", "opamp_slew", "dac_bits", "adc_bits")
# and with more of these.
_NON_IDEALITIES = (
    *("resistor_mismatch", "capacitor_mismatch", "opamp_offset", "opamp_offset_mean"),
    *("sigmoid_offset", "switch_resistance", "charge_injection", "leakage", "noise"),
)


def choose(entries: Sequence[Entry], rows: Sequence[Row]) -> Entry | None:
    """`rows` are all the sweep's designs, and `entries` those to choose from."""
    meeting = [entry for entry in entries if rows[entry.number - 1]["meets_goal"]]
    return min(meeting, key=lambda entry: _size(entry, rows[entry.number - 1]), default=None)


def nearest_miss(rows: Sequence[Row], goal: Goal) -> Row:
    """Nearest to the goal's yield first, and then to its budget."""

    def nearness(row: Row) -> tuple[float, ...]:
        overrun = goal.overrun(row["tts_seconds"], row["ets_joules"])
        return min(row["yield"], goal.share), -overrun, row["quality"], -row["tts_seconds"]

    return max(rows, key=nearness)


def _size(entry: Entry, row: Row) -> tuple[Any, ...]:
    """The sort key: one that can be built, the least hardware, and then the loosest tolerances."""
    count, candidate, devices = entry.resources, entry.candidate, entry.candidate.devices
    bits = candidate.weight_bits or math.inf
    demands = []
    if devices is not None:
        demands += [-abs(getattr(devices, name)) for name in _NON_IDEALITIES]
        demands += [getattr(devices, name) or math.inf for name in _PERFORMANCE]
    hardware = count.cells, count.couplers, bits, count.memory_bits, count.converters or 0
    return not candidate.is_buildable, *hardware, candidate.trim, demands, row["tts_seconds"]
