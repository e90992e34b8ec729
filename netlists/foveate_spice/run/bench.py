"""Trying cells by themselves in ngspice, before a whole circuit depends on them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from foveate_model.devices.description import Devices
from foveate_model.devices.subcircuits import Subcircuit
from foveate_model.support.errors import InputError
from foveate_model.support.folders import temporary_folder
from foveate_model.support.types import Floats, no_progress
from foveate_spice.run.ngspice import NgspiceError, simulate
from foveate_spice.run.raw import Waveforms
from foveate_spice.tech.cells import Library, number

_SLACK = 0.1


def run_bench(lines: Sequence[str], nodes: Sequence[str], end: float, timeout: float) -> Waveforms:
    """Run a small deck, whose `.tran` line lasts until `end`, and keep none of its files."""
    with temporary_folder() as scratch:
        deck, raw, log = (scratch / f"bench.{kind}" for kind in ("cir", "raw", "log"))
        deck.write_text("\n".join(["Foveate bench", *lines, ".end\n"]), encoding="utf-8")
        return simulate(deck, raw, log, nodes=nodes, end=end, timeout=timeout, progress=no_progress)


@contextmanager
def trying(part: Subcircuit, use: str) -> Iterator[None]:
    """Name the user's part in any failure of ngspice."""
    try:
        yield
    except NgspiceError as error:
        raise NgspiceError(
            f"{part.name}, tried as {use}: {error}", error.deck, error.log
        ) from error


def summing_node_terms(times: Floats, summing: Floats, out: Floats) -> tuple[float, float, float]:
    """An inverting amplifier's summing node stands at offset − loss·out − delay·out′. Fit those."""
    terms = np.column_stack([np.ones_like(out), -out, -np.gradient(out, times)])
    offset, loss, delay = np.linalg.lstsq(terms[1:-1], summing[1:-1])[0].tolist()
    return offset, loss, delay


def crossing(times: Floats, volts: Floats, level: float, start: float) -> float:
    """When the volts first rise through a level, after the time `start`."""
    k = max(int(np.argmax((times > start) & (volts > level))), 1)
    return float(np.interp(level, volts[k - 1 : k + 1], times[k - 1 : k + 1]))


def require_working_parts(devices: Devices, timeout: float) -> None:
    """Pins in the wrong order would otherwise show only as a circuit that disagrees.

    An op-amp is tried as it is measured, so this tries the switch.
    """
    if (own := devices.switch) is None:
        return
    use, volts, end = "a closed switch and as an open one", devices.rail / 5, devices.tau
    load = number(100 * devices.resistance)
    lines = [
        Library("opamp", devices).definitions([own.part]),
        *(f"Vinput input 0 {number(volts)}", "Vhigh high 0 1"),
        *("Xclosed input closed high 0 switch", f"Rclosed closed 0 {load}"),
        *("Xopen input open 0 0 switch", f"Ropen open 0 {load}"),
        f".tran {number(end / 100)} {number(end)} uic",
    ]
    expected = {"closed": volts, "open": 0.0}
    with trying(own, use):
        found = run_bench(lines, list(expected), end, timeout).volts(expected)[-1]
    for reading, right in zip(found, expected.values(), strict=True):
        if abs(reading - right) > _SLACK * volts:
            raise InputError(
                f"{own.name}, tried as {use}, gave {reading:.3g} V and not {right:g} V; "
                f"check the order of its pins ({', '.join(own.pins)}), and that it works on "
                f"±{devices.rail:g} V"
            )
