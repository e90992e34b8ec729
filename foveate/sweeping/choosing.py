"""The smallest of the designs that meet the goal."""

from collections.abc import Sequence
from typing import Any

from foveate.sweeping.crossing import Entry
from foveate.sweeping.summary import Row

# Parts are easier to make with less of these,
_VIRTUES = ("opamp_gain", "opamp_bandwidth", "opamp_slew", "dac_bits", "adc_bits")
# and with more of these.
_FLAWS = (
    *("resistor_mismatch", "capacitor_mismatch", "opamp_offset", "opamp_offset_mean"),
    *("switch_resistance", "charge_injection", "leakage", "noise"),
)


def choose(entries: Sequence[Entry], rows: Sequence[Row]) -> Entry | None:
    meeting = [entry for entry, row in zip(entries, rows, strict=True) if row["meets"]]
    return min(meeting, key=lambda entry: _size(entry, rows[entry.number - 1]), default=None)


def nearest_miss(rows: Sequence[Row]) -> Row:
    return max(rows, key=lambda row: (row["yield"], row["quality"], -row["tts_seconds"]))


def _size(entry: Entry, row: Row) -> tuple[Any, ...]:
    """The hardware first. Of equal machines, the one that asks least of its parts."""
    bill, candidate, devices = entry.bill, entry.candidate, entry.candidate.devices
    bits = candidate.options.get("weight_bits") or (devices and devices.weight_bits) or float("inf")
    demands = []
    if devices is not None:
        demands += [-abs(getattr(devices, name)) for name in _FLAWS]
        demands += [getattr(devices, name) or float("inf") for name in _VIRTUES]
    hardware = bill.cells, bill.couplers, bits, bill.memory_bits, bill.converters
    return *hardware, candidate.trim, demands, row["tts_seconds"]
